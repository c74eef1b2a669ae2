#include "weft/scheduler/detail/new_task.hpp"

#include <system_error>

#include "core/runtime.hpp"
#include "core/task_life.hpp"
#include "core/worker.hpp"

namespace weft::detail {

namespace {

void inherit_bulkhead(Task& child) noexcept {
  Bulkheads& bulkheads = child.runtime->bulkheads;
  const Worker* worker = child.runtime->own_worker();
  const Task* parent = worker ? worker->task() : nullptr;
  if (!parent || parent->bulkhead == &bulkheads.internal) {
    child.bulkhead = &bulkheads.program;
    return;
  }
  child.bulkhead = parent->bulkhead.get();
  child.is_child = true;
  child.is_grandchild = parent->is_child;
  child.has_pinned_ancestor =
      parent->has_pinned_ancestor || parent->pins > 0 || worker->held_locks > 0;
}

// Without memory, the child goes untraced.
void inherit_trace(Task& child) noexcept {
  const Task* parent = current_task();
  if (parent && parent->trace) [[unlikely]]
    child.trace = new (std::nothrow) TaskTrace{.context = parent->trace->context};
}

}  // namespace

NewTask::NewTask(Runtime* runtime, const TaskOptions& options) {
  if (!runtime) runtime = require_task("weft::go").runtime;
  const bool exhausted = runtime->out_of_stacks() && !runtime->stacks.ration();
  task_ = exhausted ? nullptr : runtime->create_task(options);
  if (!task_) {
    throw std::system_error(std::make_error_code(std::errc::not_enough_memory),
                            "no stack for a new task (see vm.max_map_count)");
  }
  // The task is counted before this look, and `stop` sets the flag before it counts the tasks. The
  // scheduler's own tasks may still start others, since `stop` waits for them.
  if (runtime->stopping() && !runtime->own_worker()) [[unlikely]] {
    runtime->destroy_task(*task_);
    throw std::system_error(std::make_error_code(std::errc::operation_canceled),
                            "the scheduler has stopped");
  }
  if (options.internal) return;
  inherit_bulkhead(*task_);
  inherit_trace(*task_);
}

TaskBody& NewTask::body() const noexcept { return task_->body; }

void NewTask::start() noexcept {
  Task& task = *std::exchange(task_, nullptr);
  task.runtime->make_runnable(task);
}

void NewTask::discard() noexcept {
  destroy_locals(task_->locals);
  delete std::exchange(task_->trace, nullptr);
  task_->runtime->destroy_task(*task_);
}

}  // namespace weft::detail
