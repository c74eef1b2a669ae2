#pragma once

#include <array>
#include <cstddef>

#include "stacks/block_pool.hpp"
#include "stacks/context.hpp"
#include "weft/scheduler/options.hpp"

namespace weft::detail {

/// A guarded stack that runs one task after another. This header sits at the top of it.
struct Stack {
  /// Large enough for most frames of libraries built without -fstack-clash-protection.
  static constexpr std::size_t guard_size = std::size_t{64} * 1024;

  [[nodiscard]] bool guard_holds(const void* address) const noexcept {
    return address >= block.memory && address < block.memory + guard_size;
  }

  Context context;
  BlockPool::Block block;  // The guard comes first.
};

/// All the stacks of one scheduler.
class StackPool {
 public:
  /// Each new stack starts in `entry`.
  StackPool(std::size_t stack_size, StackGuards guards, void (*entry)());

  /// Null if there is no memory or no mapping for another.
  Stack* take() noexcept;
  void give(Stack& stack) noexcept;

  BlockPool& blocks() noexcept { return blocks_; }

 private:
  const std::size_t block_size_;
  const bool guard_markers_;
  void (*const entry_)();
  BlockPool blocks_;
};

/// The stacks that one processor keeps at hand.
class StackCache {
 public:
  explicit StackCache(StackPool& pool) noexcept : pool_(pool) {}
  StackCache(const StackCache&) = delete;
  StackCache& operator=(const StackCache&) = delete;
  ~StackCache() { flush(); }

  Stack* take() noexcept { return size_ > 0 ? stacks_[--size_] : pool_.take(); }

  void give(Stack& stack) noexcept {
    if (size_ < stacks_.size()) {
      stacks_[size_++] = &stack;
    } else {
      pool_.give(stack);
    }
  }

  void flush() noexcept {
    while (size_ > 0) pool_.give(*stacks_[--size_]);
  }

 private:
  StackPool& pool_;
  std::size_t size_ = 0;
  std::array<Stack*, 32> stacks_{};
};

}  // namespace weft::detail
