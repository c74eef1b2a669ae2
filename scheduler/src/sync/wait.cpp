#include "weft/scheduler/detail/wait.hpp"

#include "core/runtime.hpp"
#include "core/task_life.hpp"
#include "core/worker.hpp"
#include "task/wait_state.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::detail {

Wait::Wait(const char* reason, Cancellable cancellable) noexcept {
  worker_ = Worker::current();
  task_ = worker_ ? worker_->task() : nullptr;
  std::uint32_t state = wait_state::open;
  if (!task_ || worker_->is_pinned()) state |= wait_state::on_thread;
  if (task_) {
    task_->wait_reason.store(reason, std::memory_order_relaxed);  // Only for listings.
    if (cancellable == Cancellable::yes && !worker_->unwinding()) {
      has_deadline_ = task_->deadline != never;
      if (task_->shields == 0) state |= wait_state::cancellable;
      if (task_->shields == 0 && !task_->outlasts_stop) state |= wait_state::ends_at_stop;
    }
  }
  state_ = task_ ? &task_->wait_state : &thread_state_;
  opened_as_ = state;
  // A canceller sets its flag and then reads this word. The waiter does the opposite, with a fence
  // in between: this store, or for a task that parks, its worker's claim. Other sources find the
  // wait under a lock.
  if (state & wait_state::on_thread) {
    state_->store(state);
  } else {
    state_->store(state, std::memory_order_release);
  }
}

Outcome Wait::suspend(TimePoint timeout) noexcept {
  WEFT_ASSERT(!holds_ranked_lock());
  Outcome on_expiry = Outcome::timed_out;
  if (has_deadline_ && task_->deadline <= timeout) {
    timeout = task_->deadline;
    on_expiry = Outcome::deadline_passed;
  }
  if ((opened_as_ & wait_state::cancellable) && told_to_stop(*task_) &&
      wait_state::claim(*state_, Outcome::cancelled)) {
    return Outcome::cancelled;
  }
  if (timeout != never && timeout <= Clock::now() && wait_state::claim(*state_, on_expiry)) {
    checkpoint();
    return on_expiry;
  }

  // This wait will not end at the deadline.
  if (task_ && !(opened_as_ & wait_state::cancellable)) Worker::start_watchdog(*task_);
  if (opened_as_ & wait_state::on_thread) {
    block_thread(timeout, on_expiry);
  } else if (timeout == never) {
    worker_->park(nullptr);
  } else {
    Alarm timer(timeout, *this, on_expiry);
    worker_->park(&timer);
    if (wait_state::outcome(state_->load()) != on_expiry) timer.queue->remove(timer);
  }
  return wait_state::outcome(state_->load());
}

void Wait::block_thread(TimePoint until, Outcome on_expiry) noexcept {
  const int saved_errno = errno;
  Worker* worker = task_ ? worker_ : nullptr;
  const bool meant_to_block = worker && worker->means_to_block.exchange(true);
  if (worker) worker->keep_thread_for_wait();
  for (std::uint32_t state = 0; !((state = state_->load()) & wait_state::released);) {
    if (futex_wait(*state_, state, until)) continue;
    if (wait_state::claim(*state_, on_expiry)) break;
    until = never;  // Another source has claimed the wait, and is about to release it.
  }
  if (worker) worker->means_to_block = meant_to_block;
  errno = saved_errno;
}

bool Wakeups::claim(Wait& wait, Outcome outcome) noexcept {
  const std::uint32_t claimed_from = wait_state::claim(*wait.state_, outcome);
  if (claimed_from == 0) return false;
  wait.claimed_from_ = claimed_from;
  (first_ ? last_->next_claimed_ : first_) = &wait;
  last_ = &wait;
  return true;
}

Task* Wakeups::release_next() noexcept {
  while (first_) {
    const Wait& wait = *std::exchange(first_, first_->next_claimed_);
    Task* task = wait.task_;  // The wait may be gone as soon as it is released.
    if (wait_state::release(*wait.state_, wait.claimed_from_)) return task;
  }
  return nullptr;
}

void Wakeups::deliver() noexcept {
  while (Task* task = release_next()) task->runtime->make_runnable(*task);
}

void WaitQueue::await_leavers(SpinLock& lock) const noexcept {
  for (;; yield()) {
    const std::scoped_lock held(lock);
    if (leavers_ == 0) return;
  }
}

void throw_if_interrupted(Outcome outcome) {
  if (outcome == Outcome::cancelled) throw Cancelled(Cancelled::Reason::requested);
  if (outcome == Outcome::deadline_passed) throw Cancelled(Cancelled::Reason::deadline);
}

}  // namespace weft::detail
