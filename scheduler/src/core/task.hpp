#pragma once

#include <atomic>
#include <cstdint>

#include "stacks/block_pool.hpp"
#include "weft/scheduler/detail/list.hpp"
#include "weft/scheduler/detail/ranked_lock.hpp"
#include "weft/scheduler/task.hpp"

namespace weft {
class TaskGroup;
}

namespace weft::detail {

struct LocalValue;
struct Stack;

/// Go's G. The object is built once, when its memory is mapped, and then reused, so a thread that
/// walks the pool may read the atomics of any task at any time. The list node is for its group.
struct alignas(64) Task : ListNode<Task> {
  /// Calls the function, and then does all that has to happen on the task's own stack.
  void run() noexcept;

  /// Also cancels the groups that the task has made. The caller keeps the task from ending.
  void cancel() noexcept;
  /// Ends the task's wait as cancelled, if it is in one that has this bit of wait_state.
  void interrupt(std::uint32_t permission) noexcept;
  /// Whether it or its scheduler has been told to stop. Shields are not taken into account.
  [[nodiscard]] bool told_to_stop() const noexcept;

  // Fixed while the memory is mapped.
  Runtime* runtime = nullptr;
  BlockPool::Block block;

  // For any thread.
  std::atomic<std::uint32_t> wait_state{0};
  std::atomic<bool> cancelled{false};
  std::atomic<const char*> name{nullptr};         // Null while the object is in the pool.
  std::atomic<const char*> wait_reason{nullptr};  // Of the latest wait.
  RankedLock<LockRank::task_tree> groups_lock;
  List<TaskGroup> groups;  // Those that inherit this task's cancellation.

  // For whoever has the task: its creator, its queue's owner, its waker or the task itself.
  Priority priority = Priority::normal;
  bool made_groups = false;
  bool outlasts_stop = false;  // Started under a Shield.
  std::uint8_t wakeups = 0;    // Picks those that are timed.
  std::uint32_t shields = 0;
  std::uint32_t pins = 0;
  TimePoint timed_since = never;  // When it became runnable, if this wake-up is timed.
  TimePoint deadline = never;
  Stack* stack = nullptr;  // Bound at the first run, so that a queued task costs no stack.
  Task* next_queued = nullptr;
  TaskGroup* group = nullptr;
  LocalValue* locals = nullptr;
  TaskBody body;

 private:
  void leave_groups() noexcept;
};

/// Null on a plain thread. Call it afresh after every wait.
Task* current_task() noexcept;

/// Throws `std::logic_error`, naming `what`, on a plain thread.
Task& require_task(const char* what);

void destroy_locals(LocalValue*& newest) noexcept;

}  // namespace weft::detail
