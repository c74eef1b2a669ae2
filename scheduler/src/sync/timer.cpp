// A timer is only a time. Whoever waits for it sleeps until then, and is woken if it moves.
#include "weft/scheduler/timer.hpp"

#include <array>

namespace weft {

void Timer::wait() {
  detail::TimerCase expiry(*this);
  std::array<detail::SelectCase*, 1> cases{&expiry};
  detail::wait_for_one(cases, "timer");
}

void Timer::move_to(TimePoint due) noexcept {
  detail::Wakeups wakeups;
  const std::scoped_lock lock(lock_);
  due_ = due;
  waiters_.claim_all(wakeups);
}

bool detail::TimerCase::attempt(Wakeups& /*wakeups*/) {
  const TimePoint now = Clock::now();
  if (now < timer_.due_) return false;
  const Duration period = timer_.period_;
  timer_.due_ =
      period == Duration::zero() ? never : after(period - (now - timer_.due_) % period, now);
  return true;
}

}  // namespace weft
