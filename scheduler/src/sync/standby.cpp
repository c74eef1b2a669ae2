#include "weft/scheduler/standby.hpp"

#include "core/runtime.hpp"
#include "core/worker.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft {

Standby::Standby(std::function<void()> job) noexcept
    : job_(std::move(job)), worker_(detail::Worker::current()) {
  if (!worker_) return;
  // The monitor takes the processor and then looks here, so one of the two sees the other.
  worker_->standby = this;
  if (!worker_->holds_processor()) worker_->start_standby();
}

Standby::~Standby() {
  Standby* self = this;
  if (!worker_ || worker_->standby.compare_exchange_strong(self, nullptr)) return;
  std::unique_lock lock(lock_);
  if (finished_) return;
  detail::Waiter waiter;
  owner_.push_back(waiter);
  owner_.wait(waiter, lock, "standby job", detail::Cancellable::no);
}

void Standby::start() noexcept {
  detail::Runtime& runtime = worker_->runtime;
  // The owner waits for the job and keeps its own stack meanwhile, so the job must not queue for
  // one. It gets a fiber, since the monitor may be the caller, and must not wait for a thread.
  detail::Stack* stack = runtime.stacks.take(detail::StackKind::fiber);
  detail::Task* task = stack ? runtime.create_task({.name = "standby"}) : nullptr;
  if (!task) {
    if (stack) runtime.stacks.give(*stack);
    return finish();
  }
  task->stack = stack;
  task->is_internal = true;
  task->body.assign([this] {
    try {
      job_();
    } catch (const Cancelled&) {
      // The scheduler is stopping, and the owner still has to be let go.
    }
    finish();
  });
  runtime.make_runnable(*task);
}

void Standby::finish() noexcept {
  detail::Wakeups wakeups;
  const std::scoped_lock lock(lock_);
  finished_ = true;
  owner_.claim_all(wakeups);
}

}  // namespace weft
