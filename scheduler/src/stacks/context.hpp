#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace weft::detail {

/// A stack and the registers of whoever last left it. It keeps the sanitizers informed.
class Context {
 public:
  /// The calling thread's own stack.
  static Context of_this_thread() noexcept;

  Context() = default;
  /// The first switch to it calls `entry`, which must not return.
  Context(std::span<std::byte> stack, void (*entry)()) noexcept;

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

  void arrived_from(Context& previous, void* previous_registers) noexcept;

  void* registers_ = nullptr;
  void (*entry_)() = nullptr;
  Context* switching_to_ = nullptr;
  const std::function<void()>* visitor_ = nullptr;
  const void* stack_bottom_ = nullptr;
  std::size_t stack_size_ = 0;
  void* asan_fake_stack_ = nullptr;
  void* tsan_fiber_ = nullptr;
};

}  // namespace weft::detail
