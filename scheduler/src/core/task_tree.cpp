#include "core/task_tree.hpp"

#include "core/task_life.hpp"
#include "task/wait_state.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::detail {

void TaskTree::cancel(Task& root) noexcept {
  // The flag comes before the look at the wait, and Wait opens before it looks at the flag.
  if (root.cancelled.exchange(true)) return;
  interrupt(root, wait_state::cancellable);
  const std::scoped_lock lock(root.groups_lock);
  for (TaskGroup* made = root.groups.front(); made; made = made->next) made->owner_cancelled();
}

void TaskTree::remove(Task& task, std::exception_ptr&& error) noexcept {
  if (task.made_groups) disown_groups(task);
  if (task.group) task.group->child_ended(task, std::move(error));
}

// A group that outlives its maker must stop pointing at it. If the group's destructor, on another
// thread, has taken `owner_` first, it is on its way to unlink the group, and this waits for it.
void TaskTree::disown_groups(Task& task) noexcept {
  for (;; spin_pause()) {
    const std::scoped_lock lock(task.groups_lock);
    TaskGroup* made = task.groups.front();
    if (!made) return;
    task.groups.remove(*made);
    if (!made->owner_.exchange(nullptr)) task.groups.push_front(*made);
  }
}

}  // namespace weft::detail
