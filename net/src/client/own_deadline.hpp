// Tells this process's own lateness from a server's.
#pragma once

#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::client {

/// For when a server has ended a call. It may have been sent the task's deadline, which gRPC's own
/// servers round down to a millisecond. The caller gets `Cancelled`, whichever clock is first.
inline void throw_if_deadline_is_due() {
  constexpr std::chrono::milliseconds rounding(2);
  if (this_task::deadline() <= Clock::now() + rounding) sleep_until(this_task::deadline());
  this_task::throw_if_cancelled();
}

/// Whether a wait has ended well after its time. Then this process was paused or starved, and the
/// server's answer may be lying unread.
inline bool overslept(TimePoint due) noexcept {
  return Clock::now() - due > std::chrono::milliseconds(20);
}

}  // namespace weft::client
