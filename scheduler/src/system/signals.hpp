// Workers treat signals as the program's own threads would, so that a program which a task starts
// inherits nothing odd.
#pragma once

#include <csignal>

#include "weft/scheduler/signal_mask.hpp"

namespace weft::detail {

/// Blocks every signal that the C library lets a program block, for the scope.
struct AllSignalsBlocked : SignalsBlocked {
  AllSignalsBlocked() noexcept;
};

/// That of the program's thread which calls it.
sigset_t current_signal_mask() noexcept;

/// Makes a write to a broken pipe fail with EPIPE on a worker, rather than end the process, unless
/// the program has chosen what SIGPIPE does. Unlike ignoring or blocking, this does not outlive
/// exec.
void spare_workers_from_sigpipe() noexcept;

}  // namespace weft::detail
