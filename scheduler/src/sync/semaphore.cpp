#include "weft/scheduler/semaphore.hpp"

#include "weft/scheduler/task.hpp"

namespace weft {

// Permits are never left over while someone waits, so taking one overtakes nobody.
detail::Outcome Semaphore::take(detail::Cancellable cancellable, TimePoint timeout) noexcept {
  checkpoint();
  std::unique_lock guard(guard_);
  if (permits_ > 0) {
    --permits_;
    return detail::Outcome::woken;
  }
  detail::Waiter waiter;
  waiters_.push_back(waiter);
  return waiters_.wait(waiter, guard, "semaphore", cancellable, timeout);
}

bool Semaphore::try_acquire() noexcept {
  const std::scoped_lock guard(guard_);
  if (permits_ <= 0) return false;
  --permits_;
  return true;
}

bool Semaphore::try_acquire_until(TimePoint timeout) {
  const detail::Outcome outcome = take(detail::Cancellable::yes, timeout);
  detail::throw_if_interrupted(outcome);
  return outcome == detail::Outcome::woken;
}

void Semaphore::release(std::ptrdiff_t count) noexcept {
  detail::Wakeups wakeups;
  const std::scoped_lock guard(guard_);
  permits_ += count;
  while (permits_ > 0 && waiters_.claim_first(wakeups)) --permits_;
}

}  // namespace weft
