// How a worker chooses its next task. Everything here runs under the claim.
#include <algorithm>

#include "core/runtime.hpp"
#include "core/worker.hpp"

namespace weft::detail {
namespace {

// A prime, as in Go, so that it does not fall into step with a pattern in the program.
constexpr unsigned picks_between_housekeeping = 61;
constexpr Duration busy_poll_interval = std::chrono::milliseconds(1);

}  // namespace

// What can be done on a task's stack, with no clock and no system call.
Task* Worker::pick_quickly() noexcept {
  if (!lease_.claimed() || housekeeping_due() || !runtime.queues.of(Priority::high).empty())
    return nullptr;
  return pick_local();
}

[[gnu::always_inline]] inline Task* Worker::pick_local() noexcept {
  Processor& own = *lease_;
  own.turns.served(Priority::normal);
  // Tasks that wake each other share one slice, or two of them could keep the processor for ever.
  if (Task* successor = own.queue.pop_next()) return successor;
  own.slice.add();
  return own.queue.pop_front();
}

Task* Worker::pick() noexcept {
  Processor& own = *lease_;
  const bool high_waits = !runtime.queues.of(Priority::high).empty();
  const bool low_waits = !runtime.queues.of(Priority::low).empty();
  const bool preempted_waits = !runtime.queues.preempted().empty();
  if (own.queue.size() == 0) refill_from_global();
  if (!preempted_waits) own.preempted_due = never;
  if (!high_waits && !low_waits && !preempted_waits) [[likely]] {
    own.turns.served(Priority::low);
    return pick_local();
  }

  const TimePoint now = Clock::now();
  const Priority priority =
      own.turns
          .choose({high_waits, own.queue.size() > 0 || preempted_waits, low_waits}, now,
                  runtime.monitor.low_priority_patience())
          .value_or(Priority::normal);
  turn_ends_ = own.turns.turn_ends(priority);
  Task* task = priority == Priority::normal ? nullptr : runtime.queues.of(priority).pop();
  if (!task) return pick_normal(now);
  own.slice.add();
  return task;
}

// A task that used up its slice runs when no other waits, or has been passed over for a slice.
Task* Worker::pick_normal(TimePoint now) noexcept {
  Processor& own = *lease_;
  if (own.preempted_due == never) own.preempted_due = now + runtime.options().time_slice;
  if (own.queue.size() > 0 && now < own.preempted_due) return pick_local();
  Task* task = runtime.queues.preempted().pop();
  if (!task) return pick_local();
  own.preempted_due = never;
  own.slice.add();
  return task;
}

Task* Worker::find_task() noexcept {
  Processor& own = *lease_;
  for (;;) {
    if (housekeeping_due()) do_housekeeping();

    Task* task = nullptr;
    TimePoint now;
    if (deferred_) {
      task = std::exchange(deferred_, nullptr);
    } else if (own.retired) [[unlikely]] {
      own.queue.spill_all();  // It still serves its sockets and timers, but others run the tasks.
      own.stacks.flush();
      now = Clock::now();
    } else if (task = pick(); !task) {
      now = Clock::now();
      // With nothing to steal, the poll that `sleep` makes is the only one needed.
      const bool could_steal = others_are_busy();
      TaskList ready;
      own.timers.fire(now, ready);
      if (could_steal && own.poller.watching()) own.poller.poll(ready);
      enqueue(ready);
      task = pick();
      if (!task && could_steal) task = steal();
    }

    if (task) {
      if (std::exchange(spinning_, false)) {
        runtime.dispatcher.stop_spinning();
        runtime.dispatcher.recheck();
      } else if (own.queue.size() > 0 || !runtime.queues.empty()) {
        runtime.dispatcher.wake_for_work();
      }
      return task;
    }
    if (!sleep(now)) return nullptr;
  }
}

// What a processor whose queue never empties would otherwise neglect.
void Worker::do_housekeeping() noexcept {
  Processor& own = *lease_;
  own.wants_housekeeping = false;
  own.picks_until_housekeeping = picks_between_housekeeping;
  own.slice.add();
  end_confinement();
  if (own.wants_caches_emptied && own.wants_caches_emptied.exchange(false)) {
    own.stacks.flush();
    runtime.tasks.flush(task_cache);
  }

  const TimePoint now = Clock::now();
  // After a burst, each cached Task may be all that keeps a whole slab mapped.
  if (now >= next_cache_flush_) {
    next_cache_flush_ = now + std::chrono::seconds(1);
    runtime.tasks.flush(task_cache);
  }
  TaskList ready;
  own.timers.fire(now, ready);
  if (own.poller.watching() && now - own.poller.last_poll() >= busy_poll_interval) {
    own.poller.poll(ready);
  }
  enqueue(ready);

  if (Task* successor = own.queue.pop_next()) own.queue.push_back(*successor);
  if (Task* oldest = runtime.queues.of(Priority::normal).pop()) own.queue.push_next(*oldest);
  refill_from_global();
}

void Worker::refill_from_global() noexcept {
  SharedQueue& global = runtime.queues.of(Priority::normal);
  if (global.empty()) [[likely]]
    return;
  LocalQueue& local = lease_->queue;
  const std::size_t half = ring_capacity / 2;
  const std::size_t room = half - std::min(half, local.ring_size());
  TaskList share = global.pop(std::min(global.size() / runtime.processors.in_use() + 1, room));
  while (Task* task = share.pop()) local.push_back(*task);
}

void Worker::enqueue(TaskList& tasks) noexcept {
  // While the global queue has a backlog, newcomers join it rather than overtake it.
  SharedQueue& global = runtime.queues.of(Priority::normal);
  bool local = global.empty();
  TaskList overflow;
  while (Task* task = tasks.pop()) {
    if (task->priority != Priority::normal) [[unlikely]] {
      runtime.queues.of(task->priority).push(*task);
    } else if (local = local && lease_->queue.try_push_back(*task); !local) {
      overflow.push(*task);
    }
  }
  global.push(overflow);
}

// Makes the processor idle. False if the worker has parted with it.
bool Worker::sleep(TimePoint now) noexcept {
  Processor& own = lease_.surrender();
  Dispatcher& dispatcher = runtime.dispatcher;
  const bool polls = dispatcher.go_idle(*this, own, now);
  if (std::exchange(spinning_, false)) dispatcher.stop_spinning();
  dispatcher.recheck();
  if (!polls) return false;

  // The timers are read after `go_idle`: whoever adds an earlier one later finds the processor
  // idle.
  TaskList ready;
  now = own.poller.sleep(own.timers.earliest(), ready);
  spinning_ = dispatcher.end_idle(own, now);
  lease_.acquire(own);
  own.slice.add();
  own.timers.fire(now, ready);
  enqueue(ready);
  return true;
}

}  // namespace weft::detail
