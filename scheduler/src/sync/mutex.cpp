#include "weft/scheduler/mutex.hpp"

#include <utility>

#include "core/task_life.hpp"
#include "weft/scheduler/task.hpp"

namespace weft {
namespace {

constexpr Duration patience = std::chrono::milliseconds(1);

struct MutexWaiter : detail::Waiter {
  TimePoint since = Clock::now();
  bool owns = false;
};

}  // namespace

void Mutex::lock() noexcept {
  checkpoint();
  detail::count_weft_lock();
  std::unique_lock guard(guard_);
  if (!std::exchange(locked_, true)) return;
  ++contentions_;
  MutexWaiter waiter;
  waiters_.push_back(waiter);
  for (;;) {
    waiters_.wait(waiter, guard, "mutex", detail::Cancellable::no);
    if (waiter.owns) return;
    guard.lock();
    waking_ = false;
    if (!std::exchange(locked_, true)) return;
    waiters_.push_front(waiter);  // Overtaken, but still the first in line.
  }
}

bool Mutex::try_lock() noexcept {
  const std::scoped_lock guard(guard_);
  if (std::exchange(locked_, true)) return false;
  detail::count_weft_lock();
  return true;
}

void Mutex::unlock() noexcept {
  detail::count_weft_unlock();
  detail::Wakeups wakeups;
  const std::scoped_lock guard(guard_);
  auto* waiter = waking_ ? nullptr : static_cast<MutexWaiter*>(waiters_.claim_first(wakeups));
  if (waiter && Clock::now() - waiter->since >= patience) {
    waiter->owns = true;
    return;
  }
  if (waiter) waking_ = true;
  locked_ = false;
}

std::uint64_t Mutex::contentions() const noexcept {
  const std::scoped_lock guard(guard_);
  return contentions_;
}

}  // namespace weft
