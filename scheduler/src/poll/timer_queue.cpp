#include "poll/timer_queue.hpp"

namespace weft::detail {

void TimerQueue::publish_earliest() noexcept {
  const TimePoint first = timers_.empty() ? never : timers_.begin()->when;
  if (first != earliest()) earliest_ = first;
}

bool TimerQueue::add(Alarm& timer) noexcept {
  timer.queue = this;
  const std::scoped_lock lock(lock_);
  const bool first = timer.when < earliest();
  timers_.insert(timers_.end(), timer);  // Timeouts mostly arrive in order.
  publish_earliest();
  return first;
}

void TimerQueue::remove(Alarm& timer) noexcept {
  const std::scoped_lock lock(lock_);
  if (!timer.is_linked()) return;
  timers_.erase(timers_.iterator_to(timer));
  publish_earliest();
}

void TimerQueue::fire_due(TimePoint now, TaskList& ready) noexcept {
  Wakeups wakeups;
  {
    const std::scoped_lock lock(lock_);
    while (!timers_.empty() && timers_.begin()->when <= now) {
      const Alarm& timer = *timers_.begin();
      timers_.erase(timers_.begin());
      wakeups.claim(timer.wait, timer.outcome);
    }
    publish_earliest();
  }
  while (Task* task = wakeups.release_next()) {
    task->note_runnable();
    ready.push(*task);
  }
}

}  // namespace weft::detail
