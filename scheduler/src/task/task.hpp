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
  /// Call it whenever the task becomes runnable. It starts the clock on one wake-up in 32.
  void note_runnable() noexcept {
    if (++wakeups % 32 == 0) [[unlikely]]
      timed_since = Clock::now();
  }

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
  bool is_internal = false;  // It is in Weft's own code, which needs no thread-locals.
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
};

}  // namespace weft::detail
