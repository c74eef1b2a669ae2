#pragma once

#include <cstddef>

#include "weft/scheduler/detail/intrusive_list.hpp"

namespace weft::detail {

class Runtime;

/// Tells scheduler/gdb/weft.py where one scheduler keeps its tasks, so that the script needs no
/// debugging information. It reads the members as words, in this order. A list is a ring through
/// its root, whose links are the first word of each element.
struct DebuggerView : ListHook {
  explicit DebuggerView(Runtime& runtime) noexcept;
  DebuggerView(const DebuggerView&) = delete;
  DebuggerView& operator=(const DebuggerView&) = delete;
  ~DebuggerView();

  const char* name = nullptr;
  const void* mappings = nullptr;       // The root of their ring.
  const void* newest_worker = nullptr;  // Where the pointer to it is kept.
  std::size_t mapping_base = 0, tasks_per_mapping = 0;
  std::size_t task_size = 0, task_name = 0, task_wait_state = 0, task_wait_reason = 0,
              task_stack = 0;
  std::size_t stack_registers = 0, stack_memory = 0;
  std::size_t worker_older = 0, worker_task = 0, worker_thread_id = 0;
};

}  // namespace weft::detail
