#include "core/task.hpp"

#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>

#include "core/runtime.hpp"
#include "core/wait_state.hpp"
#include "system/futex.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::detail {
namespace {

[[noreturn, gnu::cold]] void die_of_current_exception(const Task& task) {
  task.runtime->log(Severity::fatal, "task \"" + std::string(task.name.load()) +
                                         "\" ended with an exception that nothing catches: " +
                                         describe(std::current_exception()));
  std::terminate();
}

}  // namespace

void Task::run() noexcept {
  std::exception_ptr error;
  try {
    body.run(body.storage);
  } catch (const Cancelled&) {
    error = std::current_exception();
  } catch (...) {
    if (!group) die_of_current_exception(*this);
    error = std::current_exception();
  }
  if (locals) destroy_locals(locals);
  if (made_groups) leave_groups();
  if (group) group->child_ended(*this, std::move(error));
}

// A group that outlives its maker must stop pointing at it. If the group's destructor, on another
// thread, has taken `owner_` first, it is on its way to unlink the group, and this waits for it.
void Task::leave_groups() noexcept {
  for (;; spin_pause()) {
    const std::scoped_lock lock(groups_lock);
    TaskGroup* made = groups.front();
    if (!made) return;
    groups.remove(*made);
    if (!made->owner_.exchange(nullptr)) groups.push_front(*made);
  }
}

void Task::cancel() noexcept {
  // The flag comes before the look at the wait, and Wait opens before it looks at the flag.
  if (cancelled.exchange(true)) return;
  interrupt(wait_state::cancellable);
  const std::scoped_lock lock(groups_lock);
  for (TaskGroup* made = groups.front(); made; made = made->next) made->owner_cancelled();
}

void Task::interrupt(std::uint32_t permission) noexcept {
  const std::uint32_t claimed =
      wait_state::claim(wait_state, Outcome::cancelled, wait_state::open | permission);
  if (claimed != 0 && wait_state::release(wait_state, claimed)) runtime->make_runnable(*this);
}

bool Task::told_to_stop() const noexcept {
  return cancelled.load() || (runtime->stopping() && !outlasts_stop);
}

Task& require_task(const char* what) {
  if (Task* task = current_task()) [[likely]]
    return *task;
  throw std::logic_error(std::string(what) + " works only in a task; see weft::run");
}

NewTask::NewTask(Runtime* runtime, const TaskOptions& options) {
  if (!runtime) runtime = require_task("weft::go").runtime;
  task_ = runtime->out_of_stacks() ? nullptr : runtime->tasks.create(options);
  if (!task_) {
    throw std::system_error(std::make_error_code(std::errc::not_enough_memory),
                            "no stack for a new task (see vm.max_map_count)");
  }
}

TaskBody& NewTask::body() const noexcept { return task_->body; }

void NewTask::start() noexcept {
  Task& task = *std::exchange(task_, nullptr);
  task.runtime->make_runnable(task);
}

void NewTask::discard() noexcept {
  destroy_locals(task_->locals);
  task_->runtime->tasks.destroy(*task_);
}

}  // namespace weft::detail
