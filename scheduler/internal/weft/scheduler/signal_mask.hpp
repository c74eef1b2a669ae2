// Keeps signals that are sent to the process away from a library's own threads.
#pragma once

#include <csignal>

namespace weft {

/// Blocks those signals on the calling thread for the scope, so that a thread started in it is
/// born with them blocked. Faults still get through, as do SIGPROF for profilers and SIGURG
/// for task listings.
class ProcessSignalsBlocked {
 public:
  ProcessSignalsBlocked() noexcept;
  ProcessSignalsBlocked(const ProcessSignalsBlocked&) = delete;
  ProcessSignalsBlocked& operator=(const ProcessSignalsBlocked&) = delete;
  ~ProcessSignalsBlocked();

 private:
  sigset_t previous_{};
};

}  // namespace weft
