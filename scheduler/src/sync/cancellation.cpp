#include "weft/scheduler/cancellation.hpp"

#include <algorithm>
#include <optional>

#include "core/task.hpp"

namespace weft {
namespace {

using detail::current_task;
using detail::Task;

std::optional<Cancelled::Reason> pending_cancellation() noexcept {
  const Task* task = current_task();
  if (!task) return std::nullopt;
  std::optional<Cancelled::Reason> reason;
  if (task->shields == 0 && task->told_to_stop()) {
    reason = Cancelled::Reason::requested;
  } else if (task->deadline != never && task->deadline <= Clock::now()) {
    reason = Cancelled::Reason::deadline;
  }
  return reason && std::uncaught_exceptions() == 0 ? reason : std::nullopt;
}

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
    ++task->shields;
    outer_ = std::exchange(task->deadline, never);
  }
}

Shield::~Shield() {
  if (Task* task = current_task()) {
    --task->shields;
    task->deadline = outer_;
  }
}

TimePoint this_task::deadline() noexcept {
  const Task* task = current_task();
  return task ? task->deadline : never;
}

bool this_task::cancelled() noexcept { return pending_cancellation().has_value(); }

void this_task::throw_if_cancelled() {
  if (const auto reason = pending_cancellation()) throw Cancelled(*reason);
}

}  // namespace weft
