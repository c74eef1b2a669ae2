#include "core/task_life.hpp"

#include <stdexcept>

#include "core/runtime.hpp"
#include "core/task_tree.hpp"
#include "task/wait_state.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/detail/describe.hpp"

namespace weft::detail {
namespace {

[[gnu::cold]] void report_current_exception(const Task& task) {
  Runtime& runtime = *task.runtime;
  const bool survives = runtime.options().survive_task_errors;
  ++runtime.task_errors;
  runtime.log(survives ? Severity::error : Severity::fatal,
              "task \"" + std::string(task.name.load()) +
                  "\" ended with an exception that nothing catches: " +
                  describe(std::current_exception(), NameType::yes));
  if (!survives) std::terminate();
}

}  // namespace

void run_to_end(Task& task) noexcept {
  std::exception_ptr error;
  try {
    task.body.run(task.body.storage);
  } catch (const Cancelled&) {
    error = std::current_exception();
  } catch (...) {
    if (!task.group) report_current_exception(task);
    error = std::current_exception();
  }
  if (task.locals) destroy_locals(task.locals);
  if (task.trace) delete std::exchange(task.trace, nullptr);
  TaskTree::remove(task, std::move(error));
}

void interrupt(Task& task, std::uint32_t permission) noexcept {
  const std::uint32_t claimed =
      wait_state::claim(task.wait_state, Outcome::cancelled, wait_state::open | permission);
  if (claimed != 0 && wait_state::release(task.wait_state, claimed)) {
    task.runtime->make_runnable(task);
  }
}

bool told_to_stop(const Task& task) noexcept {
  return task.cancelled.load() || (task.runtime->stopping() && !task.outlasts_stop);
}

void count_weft_lock() noexcept {
  if (Task* task = current_task()) ++task->weft_locks;
}

void count_weft_unlock() noexcept {
  if (Task* task = current_task(); task && task->weft_locks > 0) --task->weft_locks;
}

Task& require_task(const char* what) {
  if (Task* task = current_task()) [[likely]]
    return *task;
  throw std::logic_error(std::string(what) + " works only in a task; see weft::run");
}

}  // namespace weft::detail
