#pragma once

#include <atomic>
#include <boost/intrusive/set.hpp>

#include "queues/task_list.hpp"
#include "weft/scheduler/detail/ranked_lock.hpp"
#include "weft/scheduler/detail/wait.hpp"

namespace weft::detail {

class TimerQueue;

/// Ends a wait at a given time. It lives on the waiter's stack.
struct Alarm : boost::intrusive::set_base_hook<> {
  Alarm(TimePoint time, Wait& ended, Outcome result) noexcept
      : when(time), wait(ended), outcome(result) {}

  friend bool operator<(const Alarm& left, const Alarm& right) noexcept {
    return left.when < right.when;
  }

  const TimePoint when;
  Wait& wait;
  const Outcome outcome;
  TimerQueue* queue = nullptr;  // Where it was added.
};

/// One processor's timers. Any thread may use it, and it never allocates.
class TimerQueue {
 public:
  [[nodiscard]] TimePoint earliest() const noexcept { return earliest_.load(); }

  /// True if `timer` is now the earliest.
  bool add(Alarm& timer) noexcept;
  /// Afterwards the queue no longer touches `timer`, whether or not that has fired.
  void remove(Alarm& timer) noexcept;

  /// Ends the waits that are due, and appends their tasks to `ready`.
  void fire(TimePoint now, TaskList& ready) noexcept {
    if (earliest() <= now) fire_due(now, ready);
  }

 private:
  void fire_due(TimePoint now, TaskList& ready) noexcept;
  void publish_earliest() noexcept;

  std::atomic<TimePoint> earliest_{never};
  RankedLock<LockRank::event_source> lock_;
  boost::intrusive::multiset<Alarm, boost::intrusive::constant_time_size<false>> timers_;
};

}  // namespace weft::detail
