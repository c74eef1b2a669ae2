// A select holds the locks of all its cases while it tries them and joins their queues. Its waiters
// share one Wait, so of all the wakers that find one, only the first can claim it.
#include <algorithm>
#include <functional>

#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/detail/select_case.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::detail {
namespace {

using Cases = std::span<SelectCase*>;

/// The locks of cases that are sorted by them, so that two selects cannot deadlock.
class CaseLocks {
 public:
  explicit CaseLocks(Cases cases) noexcept : cases_(cases) {}

  void lock() noexcept { for_each(&SpinLock::lock); }
  void unlock() noexcept { for_each(&SpinLock::unlock); }

 private:
  void for_each(void (SpinLock::*step)() noexcept) noexcept {
    const SpinLock* previous = nullptr;
    for (const SelectCase* one : cases_) {
      if (std::exchange(previous, one->lock) != one->lock) (one->lock->*step)();
    }
  }

  Cases cases_;
};

// The clock is random enough for fairness, and needs no state that follows a task between threads.
SelectCase* attempt_any(Cases cases, Wakeups& wakeups) {
  const auto noise = static_cast<std::uint64_t>(Clock::now().time_since_epoch().count());
  const std::size_t start = cases.empty() ? 0 : (noise * 0x9E3779B97F4A7C15 >> 32U) % cases.size();
  for (std::size_t step = 0; step < cases.size(); ++step) {
    SelectCase* one = cases[(start + step) % cases.size()];
    if (one->attempt(wakeups)) return one;
  }
  return nullptr;
}

// Returns the case that a waker has completed, if any. Its channel may be gone already.
SelectCase* leave_queues(Cases cases) noexcept {
  SelectCase* completed = nullptr;
  for (SelectCase* one : cases) {
    if (one->waiter.result != ChannelWaiter::Result::retry) {
      completed = one;
      continue;
    }
    const std::scoped_lock lock(*one->lock);
    one->queue->leave(one->waiter);
  }
  return completed;
}

}  // namespace

SelectCase& wait_for_one(Cases cases, const char* reason) {
  std::ranges::sort(cases, std::less(), &SelectCase::lock);
  const Cases timeouts = cases.first(std::ranges::count(cases, nullptr, &SelectCase::lock));
  const Cases queued = cases.subspan(timeouts.size());
  std::ranges::sort(timeouts, std::less(), &SelectCase::due);
  CaseLocks locks(queued);
  checkpoint();
  this_task::throw_if_cancelled();  // Or a loop on a ticker that is always due would never end.
  for (;;) {
    Wakeups wakeups;
    std::unique_lock lock(locks);
    if (SelectCase* chosen = attempt_any(queued, wakeups)) return *chosen;
    if (!timeouts.empty() && timeouts.front()->attempt(wakeups)) return *timeouts.front();

    TimePoint due = never;
    for (const SelectCase* one : cases) due = std::min(due, one->due());
    Wait wait(reason, Cancellable::yes);
    for (SelectCase* one : queued) {
      one->waiter.wait = &wait;
      one->queue->push_back(one->waiter);
    }
    lock.unlock();
    const Outcome outcome = wait.suspend(due);
    if (SelectCase* completed = leave_queues(queued)) return *completed;
    throw_if_interrupted(outcome);
  }
}

}  // namespace weft::detail
