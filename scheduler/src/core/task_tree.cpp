#include "core/task_tree.hpp"

#include "core/task_life.hpp"
#include "task/wait_state.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::detail {
namespace {

template <class T>
T* first_of(IntrusiveList<T>& list) noexcept {
  return list.empty() ? nullptr : &list.front();
}

template <class T>
T* next_in(IntrusiveList<T>& list, std::type_identity_t<T>& element) noexcept {
  const auto next = ++list.iterator_to(element);
  return next == list.end() ? nullptr : &*next;
}

}  // namespace

// A depth-first walk that does not recurse, since the tree may be deeper than a stack allows. It
// holds the locks of the path from `root`, which keeps those tasks and groups from ending.
void TaskTree::cancel(Task& root) noexcept {
  if (!mark_cancelled(root)) return;
  root.groups_lock.lock();
  Task* task = &root;
  auto* group = static_cast<TaskGroup*>(first_of(root.groups));
  Task* child = enter(group, root);
  while (group || task != &root) {
    if (child && mark_cancelled(*child)) {  // Down.
      task = child;
      task->groups_lock.lock();
      group = static_cast<TaskGroup*>(first_of(task->groups));
      child = enter(group, *task);
    } else if (child) {  // To the next child.
      child = next_in(group->children_, *child);
    } else if (group) {  // To the next group.
      auto* next = static_cast<TaskGroup*>(next_in(task->groups, *group));
      std::exchange(group, next)->lock_.unlock();
      child = enter(group, *task);
    } else {  // Up.
      group = task->group;
      child = next_in(group->children_, *task);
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
  return std::exchange(group->cancelling_, true) ? nullptr : first_of(group->children_);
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
    auto* made = static_cast<TaskGroup*>(take_front(task.groups));
    if (!made) return;
    if (!made->owner_.exchange(nullptr)) task.groups.push_front(*made);
  }
}

}  // namespace weft::detail
