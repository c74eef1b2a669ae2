// Waits for a change in state that a lock guards.
#pragma once

#include <condition_variable>

#include "weft/scheduler/detail/wait.hpp"

namespace weft {

/// As `std::condition_variable_any`, and works from a plain thread too. Its waits throw
/// `Cancelled`, with the lock held again.
class ConditionVariable {
 public:
  ConditionVariable() = default;
  ConditionVariable(const ConditionVariable&) = delete;
  ConditionVariable& operator=(const ConditionVariable&) = delete;
  ~ConditionVariable() { waiters_.await_leavers(guard_); }

  void notify_one() noexcept {
    detail::Wakeups wakeups;
    const std::scoped_lock guard(guard_);
    waiters_.claim_first(wakeups);
  }

  void notify_all() noexcept {
    detail::Wakeups wakeups;
    const std::scoped_lock guard(guard_);
    waiters_.claim_all(wakeups);
  }

  template <class Lock>
  std::cv_status wait_until(Lock& lock, TimePoint timeout) {
    detail::Waiter waiter;
    std::unique_lock guard(guard_);
    waiters_.push_back(waiter);
    lock.unlock();
    const detail::Outcome outcome =
        waiters_.wait(waiter, guard, "condition variable", detail::Cancellable::yes, timeout);
    lock.lock();
    detail::throw_if_interrupted(outcome);
    return outcome == detail::Outcome::woken ? std::cv_status::no_timeout : std::cv_status::timeout;
  }

  template <class Lock, class Predicate>
  bool wait_until(Lock& lock, TimePoint timeout, Predicate holds) {
    while (!holds()) {
      if (wait_until(lock, timeout) == std::cv_status::timeout) return holds();
    }
    return true;
  }

  /// These take a predicate too.
  template <class Lock, class Rep, class Period, class... Predicate>
  auto wait_for(Lock& lock, std::chrono::duration<Rep, Period> limit, Predicate... holds) {
    return wait_until(lock, after(limit), std::move(holds)...);
  }
  template <class Lock, class... Predicate>
  void wait(Lock& lock, Predicate... holds) {
    wait_until(lock, never, std::move(holds)...);
  }

 private:
  detail::SpinLock guard_;
  detail::WaitQueue waiters_;
};

}  // namespace weft
