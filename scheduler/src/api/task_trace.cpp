#include "weft/scheduler/task_trace.hpp"

#include "core/task_life.hpp"

namespace weft::detail {

TaskTrace* task_trace() noexcept {
  const Task* task = current_task();
  return task ? task->trace : nullptr;
}

TaskTrace* exchange_task_trace(TaskTrace* trace) noexcept {
  return std::exchange(current_task()->trace, trace);
}

std::uint32_t task_handoffs() noexcept {
  const Task* task = current_task();
  return task ? task->handoffs.load() : 0;
}

}  // namespace weft::detail
