// How a worker enters and leaves tasks.
#include "core/worker.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <string>

#include "core/runtime.hpp"
#include "core/wait_state.hpp"
#include "stacks/overflow.hpp"
#include "system/opaque.hpp"
#include "system/thread.hpp"
#include "system/thread_context.hpp"
#include "weft/scheduler/standby.hpp"

namespace weft::detail {

WEFT_OPAQUE Worker* Worker::current() noexcept { return thread_context.worker; }

WEFT_OPAQUE Task* current_task() noexcept {
  return thread_context.worker ? thread_context.worker->task() : nullptr;
}

void Worker::run() noexcept {
  thread_context.worker = this;
  thread_id = gettid();
  exceptions_ = reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals());
  errno_ = errno_location();
  home_ = Context::of_this_thread();
  // The kernel's usual slack, which a thread that the monitor starts would not inherit.
  describe_this_thread(runtime.name() + "-m" + std::to_string(number),
                       std::chrono::microseconds(50));
  const OverflowReporter overflow_reporter;
  if (runtime.has_confined) free_this_thread();
  runtime.tracer.thread_starts(number, thread_id);

  Dispatcher& dispatcher = runtime.dispatcher;
  for (;;) {
    const auto [processor, spinning] = dispatcher.await_assignment(*this);
    if (!processor) break;
    processor_ = last_processor_ = processor;
    processor->holder = this;
    processor->slice.add();
    claimed_ = true;
    spinning_ = spinning;
    forgive_overrun();
    serve();
  }
  runtime.tracer.thread_exits(number, thread_id);
  runtime.tasks.flush(task_cache);
  thread_context.worker = nullptr;  // Destructors of thread_locals see a plain thread.
  dispatcher.leave(*this);
}

// The monitor may flag the worker only after it has a processor again, so housekeeping looks too.
void Worker::forgive_overrun() noexcept {
  if (overran && overran.exchange(false) && runtime.has_confined) free_this_thread();
}

// Returns with the worker listed as idle.
void Worker::serve() noexcept {
  while (Task* task = find_task()) {
    if (!bind_stack(*task)) continue;
    begin(*task);
    home_.switch_to(task->stack->context);
    // What a yielding task kept waiting goes ahead of it.
    if (processor_ && housekeeping_due()) keep_house();
    settle();
    if (!processor_) {
      runtime.dispatcher.enlist(*this);
      runtime.dispatcher.recheck();
      return;
    }
  }
}

void Worker::run_tasks() noexcept {
  current()->arrive();
  for (;;) {
    Task& task = *current_task();
    task.run();
    current()->end_task(task);
  }
}

bool Worker::claim() noexcept {
  if (!processor_) return false;
  claimed_ = processor_->state.claim(ticket_);
  if (!claimed_) processor_ = nullptr;
  return claimed_;
}

void Worker::release() noexcept {
  using Mode = ProcessorState::Mode;
  claimed_ = false;
  ticket_ = processor_->state.release(blocking_depth_ > 0 ? Mode::blocking : Mode::user);
}

bool Worker::bind_stack(Task& task) noexcept {
  if (task.stack) return true;
  task.stack = processor_->stacks.take();
  if (!task.stack) [[unlikely]] {
    runtime.wait_for_stack(task);
    return false;
  }
  if (runtime.out_of_stacks()) [[unlikely]]
    runtime.retry_stackless();
  return true;
}

void Worker::begin(Task& task) noexcept {
  task_.store(&task, std::memory_order_release);  // Pairs with task(), as in `vacate`.
  // Relaxed: the name was set before the task was queued.
  runtime.tracer.task_runs(number, processor_->index, task.name.load(std::memory_order_relaxed));
  processor_->picks.add();
  if (processor_->picks_until_housekeeping > 0) --processor_->picks_until_housekeeping;
  if (task.timed_since != never) [[unlikely]] {
    processor_->record_latency(Clock::now() - std::exchange(task.timed_since, never));
  }
}

void Worker::vacate() noexcept {
  task_.store(nullptr, std::memory_order_release);
  runtime.tracer.task_stops(number, last_processor_->index);
}

// Needs the claim, unless the processor is lost.
void Worker::leave_task(Departure::Kind kind) noexcept {
  Task& leaving = *task();
  Context* target = &home_;
  if (Task* successor = pick_quickly(); successor && bind_stack(*successor)) {
    begin(*successor);
    target = &successor->stack->context;
  } else {
    vacate();
  }
  departure_ = {kind, &leaving};

  const ExceptionState exceptions = std::exchange(*exceptions_, {});
  leaving.stack->context.switch_to(*target);
  Worker& resumer = *current();
  *resumer.exceptions_ = exceptions;
  resumer.arrive();
}

void Worker::end_task(Task& task) noexcept {
  Stack& stack = *task.stack;
  claim();
  vacate();
  runtime.tasks.destroy(task);

  Task* successor = pick_quickly();
  if (successor) begin(*successor);
  if (successor && !successor->stack) {
    successor->stack = &stack;  // No switch at all: the common case for a server.
    release();
    return;
  }
  departure_ = {.kind = Departure::Kind::ended, .stack = &stack};
  stack.context.switch_to(successor ? successor->stack->context : home_);
  current()->arrive();  // The stack has been bound to another task.
}

// The last step into a task, taken on its stack.
void Worker::arrive() noexcept {
  const bool queued_work =
      departure_.kind == Departure::Kind::yielded || departure_.kind == Departure::Kind::spent;
  settle();
  if (queued_work) runtime.dispatcher.wake_for_work();
  release();
}

void Worker::settle() noexcept {
  const auto [kind, left, stack] = std::exchange(departure_, {});
  switch (kind) {
    case Departure::Kind::none:
      break;
    case Departure::Kind::parked:
      if (wait_state::park(left->wait_state)) runtime.make_runnable(*left);
      break;
    case Departure::Kind::yielded:
      note_runnable(*left);
      if (processor_ && left->priority == Priority::normal) {
        processor_->queue.push_back(*left);
      } else {
        runtime.queue(left->priority).push(*left);
      }
      break;
    case Departure::Kind::spent:
      note_runnable(*left);
      runtime.spent_queue().push(*left);
      break;
    case Departure::Kind::ended:
      if (runtime.out_of_stacks()) [[unlikely]] {
        runtime.stacks.give(*stack);  // Where whichever processor gets the task can find it.
        runtime.retry_stackless();
      } else if (processor_) {
        processor_->stacks.give(*stack);
      } else {
        runtime.stacks.give(*stack);
      }
      break;
  }
}

void Worker::park(Alarm* timer) noexcept {
  const int saved_errno = *errno_;
  start_standby();
  const bool has_processor = claim();
  // Under the claim, so that the processor cannot go idle without seeing the timer.
  if (timer && last_processor_->timers.add(*timer) && !has_processor) {
    runtime.dispatcher.rouse(*last_processor_);
  }
  leave_task(Departure::Kind::parked);
  *current()->errno_ = saved_errno;
}

void Worker::yield() noexcept {
  const int saved_errno = *errno_;
  start_standby();
  const bool has_processor = claim();
  const bool goes_last = runtime.monitor.io_first() && task()->priority == Priority::normal &&
                         (has_processor ? slice_expired() : overran.load());
  leave_task(goes_last ? Departure::Kind::spent : Departure::Kind::yielded);
  *current()->errno_ = saved_errno;
}

bool Worker::slice_expired() const noexcept {
  // Relaxed: a request that is missed now is seen at the next checkpoint.
  return processor_->expired_slice.load(std::memory_order_relaxed) == processor_->slice.read();
}

bool Worker::should_yield() const noexcept {
  if (!holds_processor() || slice_expired()) return true;
  const Priority priority = task()->priority;
  const bool higher_waits =
      (priority != Priority::high && !runtime.queue(Priority::high).empty()) ||
      (priority == Priority::low &&
       (processor_->queue.size() > 0 || !runtime.queue(Priority::normal).empty() ||
        !runtime.spent_queue().empty()));
  return higher_waits && Clock::now() >= turn_ends_;
}

bool Worker::try_run_next(Task& task) noexcept {
  const bool in_user_code = !claimed_;
  // An empty slot needs no claim. This fills it and then reads the state, and the monitor writes
  // the state and then reads the queue, so a task is never left with a processor that goes idle.
  if (in_user_code && holds_processor() && processor_->stealable().offer_next(task)) {
    return holds_processor() || !processor_->stealable().steal_next(&task);
  }
  if (in_user_code && !claim()) return false;
  processor_->queue.push_next(task);
  if (in_user_code) release();
  return true;
}

void Worker::give_up_processor() noexcept {
  start_standby();
  if (!claim()) return;
  claimed_ = false;
  ++runtime.handoffs.declared;
  runtime.tracer.handoff(number, processor_->index, "declared");
  runtime.dispatcher.hand_off(*std::exchange(processor_, nullptr));
}

void Worker::begin_blocking() noexcept {
  if (blocking_depth_++ > 0) return;
  means_to_block = true;
  forgive_overrun();  // A thread or process that it starts would inherit its confinement.
  start_standby();
  if (!processor_) return;
  if (runtime.worth_a_thread_now(*processor_)) {
    give_up_processor();
  } else if (claim()) {
    release();  // In blocking mode: a call that ends soon keeps its processor.
    runtime.monitor.hurry();
  }
}

void Worker::end_blocking() noexcept {
  if (--blocking_depth_ > 0) return;
  means_to_block = false;
  if (claim()) release();
}

void Worker::start_standby() noexcept {
  if (!standby.load()) [[likely]]
    return;
  if (Standby* taken = standby.exchange(nullptr)) taken->start();
}

}  // namespace weft::detail
