#pragma once

#include <atomic>

namespace weft::detail {

class Runtime;

/// Ends the process with a message if every task waits and nothing is left to wake one: no timer,
/// no socket and no thread but those that wait for the scheduler. For the monitor's thread.
///
/// True if only another thread stands in the way, so that it is worth asking again later.
bool check_for_deadlock(Runtime& runtime, const std::atomic<bool>& still_idle) noexcept;

}  // namespace weft::detail
