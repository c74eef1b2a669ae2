#include "stacks/stack_pool.hpp"

#include <new>

#include "thread_locals/program.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t thread_stack_size = 8192 * kibibyte;
constexpr std::size_t fiber_stack_size = 256 * kibibyte;
constexpr std::size_t fiber_guard_size = 256 * kibibyte;

std::size_t size_or(std::size_t usual, const Options& options) noexcept {
  return options.stack_size != 0 ? options.stack_size : usual;
}

std::optional<std::size_t> ration_for(const Options& options) noexcept {
  if (thread_local_bytes().without_sanitizers <= large_thread_locals) return std::nullopt;
  return options.max_threads;
}

}  // namespace

StackPool::StackPool(const Options& options, const std::string& name, bool thread_sized_fibers,
                     void (*entry)())
    : entry_(entry),
      most_(most_guarded_stacks(options.stack_guards)),
      ration_(ration_for(options)),
      fiber_size_(size_or(thread_sized_fibers ? thread_stack_size : fiber_stack_size, options)),
      fibers_(fiber_size_, thread_sized_fibers ? thread_guard_size : fiber_guard_size, most_),
      own_({.stack_size = size_or(thread_stack_size, options),
            .most_stacks = most_,
            .makes_spares = !ration_,
            .keeper_name = name + "-stacks",
            .entry = entry}) {}

Stack* StackPool::take(StackKind kind, bool for_grandchild) noexcept {
  const bool own = kind == StackKind::own_thread_locals;
  const bool has_mapping = !most_ || ++in_use_ <= *most_;
  const bool within_ration = !is_rationed(kind) || ++rationed_ <= *ration_ || for_grandchild;
  Stack* stack = nullptr;
  if (has_mapping && within_ration) stack = own ? own_.take() : take_fiber();
  if (!stack) count_out(kind);
  return stack;
}

Stack* StackPool::take_fiber() noexcept {
  const BlockPool::Block block = fibers_.blocks().take();
  if (!block.memory) return nullptr;
  const std::span<std::byte> memory = fibers_.usable(block);
  std::byte* header = memory.data() + memory.size() - sizeof(Stack);
  return new (header) Stack{.context = Context({memory.data(), header}, entry_),
                            .block = block,
                            .memory = memory,
                            .nominal_size = fiber_size_};
}

void StackPool::give(Stack& stack) noexcept {
  const StackKind kind = kind_of(stack);
  if (kind == StackKind::own_thread_locals) {
    own_.give(stack);
  } else {
    stack.context.abandon();
    fibers_.blocks().give(stack.block);
  }
  count_out(kind);
}

void StackPool::count_out(StackKind kind) noexcept {
  if (most_) --in_use_;
  if (is_rationed(kind)) --rationed_;
}

void StackPool::age() noexcept {
  fibers_.blocks().age();
  own_.blocks().age();
  own_.age();
}

bool StackPool::holds_idle_memory() noexcept {
  return fibers_.blocks().holds_idle_memory() || own_.has_surplus() ||
         own_.blocks().holds_idle_memory();
}

}  // namespace weft::detail
