// Tasks make groups, and groups have tasks. Cancellation flows down that tree.
#pragma once

#include <exception>

#include "task/task.hpp"

namespace weft::detail {

struct TaskTree {
  /// Cancels `root` and every task below it. The caller keeps `root` from ending.
  static void cancel(Task& root) noexcept;

  /// Takes a task whose function has returned out of the tree. Its group gets `error`.
  static void remove(Task& task, std::exception_ptr&& error) noexcept;

 private:
  static bool mark_cancelled(Task& task) noexcept;
  static Task* enter(TaskGroup* group, Task& owner) noexcept;
  static void disown_groups(Task& task) noexcept;
};

}  // namespace weft::detail
