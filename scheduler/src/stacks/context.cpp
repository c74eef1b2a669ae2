#include "stacks/context.hpp"

// The layer under boost::context::fiber, which would unwind abandoned stacks by force and so break
// on a user's catch (...).
#include <boost/context/detail/fcontext.hpp>

#include "system/sanitizers.hpp"
#include "weft/scheduler/detail/assert.hpp"

#if defined(__x86_64__)
// jump_fcontext is entered by a call and left by a jump. That leaves the CPU's stack of predicted
// returns one too deep, so every return up the resumed task's frames is mispredicted. Entering it
// by a jump too keeps that stack in step, and most tasks wait through the same frames.
asm(R"(
  .pushsection .text
  .p2align 4
  .globl weft_balanced_jump
  .hidden weft_balanced_jump
  .type weft_balanced_jump, @function
weft_balanced_jump:
  .cfi_startproc
  lea 1f(%rip), %rax
  push %rax
  .cfi_adjust_cfa_offset 8
  jmp *jump_fcontext@GOTPCREL(%rip)
  .cfi_adjust_cfa_offset -8
  nop
1:
  ret
  .cfi_endproc
  .size weft_balanced_jump, . - weft_balanced_jump
  .popsection
)");
extern "C" [[gnu::visibility(
    "hidden")]] decltype(boost::context::detail::jump_fcontext) weft_balanced_jump;
#else
constexpr auto weft_balanced_jump = boost::context::detail::jump_fcontext;
#endif

namespace weft::detail {

namespace machine = boost::context::detail;

struct Context::Start {
  static void fiber(machine::transfer_t transfer) {
    Context& previous = *static_cast<Context*>(transfer.data);
    Context& self = *previous.switching_to_;
    self.arrived_from(previous, transfer.fctx);
    self.entry_();
  }

  WEFT_UNINSTRUMENTED static void thread(machine::transfer_t transfer) {
    Context& previous = *static_cast<Context*>(transfer.data);
    Context& self = *previous.switching_to_;
    previous.registers_ = transfer.fctx;
    if (__tsan_acquire) __tsan_acquire(&self);
    self.entry_();
  }
};

Context Context::of_this_thread() noexcept {
  Context context;
  context.block_ = ControlBlock::current();
  if (__tsan_get_current_fiber) context.tsan_fiber_ = __tsan_get_current_fiber();
  return context;
}

Context::Context(std::span<std::byte> stack, void (*entry)()) noexcept
    : registers_(machine::make_fcontext(stack.data() + stack.size(), stack.size(), Start::fiber)),
      entry_(entry),
      stack_bottom_(stack.data()),
      stack_size_(stack.size()),
      tsan_fiber_(__tsan_create_fiber ? __tsan_create_fiber(0) : nullptr) {}

Context::Context(std::span<std::byte> stack, void (*entry)(), const ControlBlock& block) noexcept
    : registers_(machine::make_fcontext(stack.data() + stack.size(), stack.size(), Start::thread)),
      is_dormant_thread_(true),
      block_(block),
      entry_(entry),
      stack_bottom_(stack.data()),
      stack_size_(stack.size()) {}

void Context::abandon() noexcept {
  if (tsan_fiber_) __tsan_destroy_fiber(tsan_fiber_);
  if (!__sanitizer_start_switch_fiber) return;
  if (asan_fake_stack_) {
    // ASan frees a fake stack only when its owner leaves for good, so act out that last visit.
    void* own_fake_stack = nullptr;
    const void* own_bottom = nullptr;
    std::size_t own_size = 0;
    __sanitizer_start_switch_fiber(&own_fake_stack, stack_bottom_, stack_size_);
    __sanitizer_finish_switch_fiber(asan_fake_stack_, &own_bottom, &own_size);
    __sanitizer_start_switch_fiber(nullptr, own_bottom, own_size);
    __sanitizer_finish_switch_fiber(own_fake_stack, nullptr, nullptr);
  }
  // Only the frames that never returned are still poisoned.
  const auto* top = static_cast<const std::byte*>(stack_bottom_) + stack_size_;
  __asan_unpoison_memory_region(registers_, top - static_cast<const std::byte*>(registers_));
}

void Context::switch_to(Context& next) noexcept {
  for (Context* previous = &jump_to(next); visitor_; previous = &jump_to(*previous)) (*visitor_)();
}

void Context::visit(const std::function<void()>& visitor) noexcept {
  constexpr std::ptrdiff_t room_needed = 16 * 1024;
  if (static_cast<const char*>(registers_) - static_cast<const char*>(stack_bottom_) <
      room_needed) {
    return;
  }
  visitor_ = &visitor;
  Context visiting = of_this_thread();
  visiting.block_ = {};  // A visitor keeps its own thread-locals.
  visiting.jump_to(*this);
  visitor_ = nullptr;
}

// Returns the context that switched back.
inline Context& Context::jump_to(Context& next) noexcept {
  switching_to_ = &next;
  return is_dormant_thread_ || next.is_dormant_thread_ ? jump_to_thread(next) : jump_to_fiber(next);
}

// The sanitizers find their thread through the thread pointer too, so to them each dormant thread
// is a real one, and a switch is one thread handing over to another.
WEFT_UNINSTRUMENTED Context& Context::jump_to_thread(Context& next) noexcept {
  if (__tsan_release) [[unlikely]]
    __tsan_release(&next);
  if (block_.thread_pointer && next.block_.thread_pointer) [[likely]] {
    move_thread(*block_.context->carrier, block_, next.block_);
  } else {
    WEFT_ASSERT(visitor_ || next.visitor_);
  }
  const machine::transfer_t transfer = weft_balanced_jump(next.registers_, this);
  Context& previous = *static_cast<Context*>(transfer.data);
  previous.registers_ = transfer.fctx;
  if (__tsan_acquire) [[unlikely]]
    __tsan_acquire(this);
  return previous;
}

inline Context& Context::jump_to_fiber(Context& next) noexcept {
  if (__sanitizer_start_switch_fiber) [[unlikely]] {
    __sanitizer_start_switch_fiber(&asan_fake_stack_, next.stack_bottom_, next.stack_size_);
  }
  void* const target = next.registers_;
  if (tsan_fiber_) [[unlikely]]
    __tsan_switch_to_fiber(next.tsan_fiber_, 0);
  const machine::transfer_t transfer = weft_balanced_jump(target, this);
  Context& previous = *static_cast<Context*>(transfer.data);
  arrived_from(previous, transfer.fctx);
  return previous;
}

void Context::arrived_from(Context& previous, void* previous_registers) noexcept {
  if (__sanitizer_finish_switch_fiber) [[unlikely]] {
    __sanitizer_finish_switch_fiber(asan_fake_stack_, &previous.stack_bottom_,
                                    &previous.stack_size_);
  }
  previous.registers_ = previous_registers;
}

}  // namespace weft::detail
