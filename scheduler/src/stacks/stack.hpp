#pragma once

#include <cstddef>
#include <span>

#include "stacks/block_pool.hpp"
#include "stacks/context.hpp"
#include "thread_locals/dormant_thread.hpp"

namespace weft::detail {

/// A guarded stack that runs one task after another. This header sits just above the tasks' frames.
/// The list hook is for the pool.
///
///     low   │ guard │ ◄── frames │ header │ with own thread-locals: a dormant thread │   high
struct alignas(16) Stack : ListHook {
  [[nodiscard]] bool has_own_thread_locals() const noexcept {
    return context.has_own_thread_locals();
  }
  [[nodiscard]] bool guard_holds(const void* address) const noexcept {
    return address >= block.memory && address < memory.data();
  }

  Context context;
  BlockPool::Block block;
  std::span<std::byte> memory;   // All of the block but the guard.
  std::size_t nominal_size = 0;  // What `stack_size` promises.
  DormantThread thread;
};

}  // namespace weft::detail
