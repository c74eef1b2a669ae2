// The clock that every timeout and deadline is read on.
#pragma once

#include <chrono>

namespace weft {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;
using TimePoint = Clock::time_point;

/// As a deadline or a timeout, none.
inline constexpr TimePoint never = TimePoint::max();

/// The moment `delay` from now. A delay too long for the clock, such as `hours::max()`, is `never`.
template <class Rep, class Period>
TimePoint after(std::chrono::duration<Rep, Period> delay, TimePoint now = Clock::now()) {
  using Seconds = std::chrono::duration<double>;
  if (Seconds(delay) >= Seconds(Duration::max() / 2)) return never;
  return delay > delay.zero() ? now + std::chrono::ceil<Duration>(delay) : now;
}

}  // namespace weft
