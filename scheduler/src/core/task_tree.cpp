#include "core/task_tree.hpp"

#include "core/task_life.hpp"
#include "task/wait_state.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::detail {

// A depth-first walk that does not recurse, since the tree may be deeper than a stack allows. It
// holds the locks of the path from `root`, which keeps those tasks and groups from ending.
void TaskTree::cancel(Task& root) noexcept {
  if (!mark_cancelled(root)) return;
  root.groups_lock.lock();
  Task* task = &root;
  TaskGroup* group = root.groups.front();
  Task* child = enter(group, root);
  while (group || task != &root) {
    if (child && mark_cancelled(*child)) {  // Down.
      task = child;
      task->groups_lock.lock();
      group = task->groups.front();
      child = enter(group, *task);
    } else if (child) {  // To the next child.
      child = child->next;
    } else if (group) {  // To the next group.
      std::exchange(group, group->next)->lock_.unlock();
      child = enter(group, *task);
    } else {  // Up.
      group = task->group;
      child = task->next;
      std::exchange(task, group->cancelled_owner_)->groups_lock.unlock();
    }
  }
  root.groups_lock.unlock();
}

// False if it was cancelled before, and so has all below it.
bool TaskTree::mark_cancelled(Task& task) noexcept {
  // The flag comes before the look at the wait, and Wait opens before it looks at the flag.
  if (task.cancelled.exchange(true)) return false;
  interrupt(task, wait_state::cancellable);
  return true;
}

// Locks `group`, unless it is null, and returns the first child that remains to be cancelled.
Task* TaskTree::enter(TaskGroup* group, Task& owner) noexcept {
  if (!group) return nullptr;
  group->lock_.lock();
  group->cancelled_owner_ = &owner;
  return std::exchange(group->cancelling_, true) ? nullptr : group->children_.front();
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
