#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "thread_locals/control_block.hpp"

namespace weft::detail {

/// A stack and the registers of whoever last left it. It keeps the sanitizers informed.
///
/// A *fiber* uses the thread-locals of the worker that it is on. A dormant thread's context brings
/// its own. The two kinds never switch to each other, but only to their own kind and to a worker's.
class Context {
 public:
  /// The calling thread's own stack.
  static Context of_this_thread() noexcept;

  Context() = default;
  /// A fiber. The first switch to it calls `entry`, which must not return.
  Context(std::span<std::byte> stack, void (*entry)()) noexcept;
  /// The same on a dormant thread, whose control block is `block`.
  Context(std::span<std::byte> stack, void (*entry)(), const ControlBlock& block) noexcept;

  [[nodiscard]] bool has_own_thread_locals() const noexcept { return is_dormant_thread_; }
  /// Empty for a fiber.
  [[nodiscard]] const ControlBlock& block() const noexcept { return block_; }

  /// Frees what the sanitizers hold for a context that will not be resumed.
  void abandon() noexcept;

  /// Leaves this context, which is the running one. Returns when something switches back.
  void switch_to(Context& next) noexcept;

  /// Calls `visitor` on the stack of this context, which is suspended and stays so. It does nothing
  /// if that stack is nearly full.
  void visit(const std::function<void()>& visitor) noexcept;

 private:
  friend struct DebuggerView;
  struct Start;

  Context& jump_to(Context& next) noexcept;
  Context& jump_to_fiber(Context& next) noexcept;
  Context& jump_to_thread(Context& next) noexcept;
  void arrived_from(Context& previous, void* previous_registers) noexcept;

  void* registers_ = nullptr;
  bool is_dormant_thread_ = false;
  const std::function<void()>* visitor_ = nullptr;
  ControlBlock block_;
  void (*entry_)() = nullptr;
  Context* switching_to_ = nullptr;
  const void* stack_bottom_ = nullptr;
  std::size_t stack_size_ = 0;
  void* asan_fake_stack_ = nullptr;
  void* tsan_fiber_ = nullptr;
};

}  // namespace weft::detail
