#include "weft/scheduler/cancellation.hpp"

#include <algorithm>
#include <exception>

#include "core/task_life.hpp"

namespace weft {
namespace {

using detail::current_task;
using detail::Task;

bool asked_to_stop(const Task& task) noexcept { return task.shields == 0 && told_to_stop(task); }

}  // namespace

const char* Cancelled::what() const noexcept {
  return reason_ == Reason::deadline ? "the task's deadline has passed" : "the task was cancelled";
}

Deadline::Deadline(TimePoint when) {
  Task& task = detail::require_task("weft::Deadline");
  outer_ = std::exchange(task.deadline, std::min(task.deadline, when));
}

Deadline::~Deadline() { current_task()->deadline = outer_; }

Shield::Shield() noexcept {
  if (Task* task = current_task()) {
    task->shields = task->shields + 1;
    outer_ = std::exchange(task->deadline, never);
  }
}

Shield::~Shield() {
  if (Task* task = current_task()) {
    task->shields = task->shields - 1;
    task->deadline = outer_;
  }
}

TimePoint this_task::deadline() noexcept {
  const Task* task = current_task();
  return task ? task->deadline : never;
}

bool this_task::cancelled() noexcept {
  const Task* task = current_task();
  return task &&
         (asked_to_stop(*task) || (task->deadline != never && task->deadline <= Clock::now())) &&
         std::uncaught_exceptions() == 0;
}

void this_task::throw_if_cancelled() {
  if (!cancelled()) return;
  throw Cancelled(asked_to_stop(*current_task()) ? Cancelled::Reason::requested
                                                 : Cancelled::Reason::deadline);
}

}  // namespace weft
