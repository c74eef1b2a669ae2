#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>

#include "stacks/own_stacks.hpp"

namespace weft::detail {

enum class StackKind : bool { fiber, own_thread_locals };

inline StackKind kind_of(const Stack& stack) noexcept {
  return static_cast<StackKind>(stack.has_own_thread_locals());
}

/// All the stacks of one scheduler.
class StackPool {
 public:
  /// Each new stack starts in `entry`. With `thread_sized_fibers`, fibers run the program's code
  /// where it expects a thread's stack.
  StackPool(const Options& options, const std::string& name, bool thread_sized_fibers,
            void (*entry)());

  /// Null if there is no memory or no mapping for another, or the ration is used up. A grandchild
  /// may exceed that, or its ancestors could hold the whole ration while they wait for it.
  Stack* take(StackKind kind, bool for_grandchild = false) noexcept;
  void give(Stack& stack) noexcept;

  /// The most stacks with their own thread-locals, if those are so large that it is limited.
  [[nodiscard]] std::optional<std::size_t> ration() const noexcept { return ration_; }
  [[nodiscard]] bool is_rationed(StackKind kind) const noexcept {
    return ration_ && kind == StackKind::own_thread_locals;
  }
  /// Whether seven eighths of the stacks that there are mappings for are in use.
  [[nodiscard]] bool scarce() const noexcept { return most_ && in_use_.load() > *most_ / 8 * 7; }

  /// Whether a stack that has been given back lies here.
  [[nodiscard]] bool has_free() noexcept {
    return own_.has_idle() || fibers_.blocks().holds_idle_memory();
  }

  /// As those of BlockPool.
  void age() noexcept;
  bool trim_one() noexcept { return fibers_.blocks().trim_one() || own_.blocks().trim_one(); }
  [[nodiscard]] bool holds_idle_memory() noexcept;

  [[nodiscard]] unsigned helper_threads() const noexcept { return own_.has_keeper() ? 1 : 0; }
  /// Runs the destructors of the stacks' thread-locals. None may be in use.
  void close() noexcept { own_.close(); }

 private:
  Stack* take_fiber() noexcept;
  void count_out(StackKind kind) noexcept;

  void (*const entry_)();
  const std::optional<std::size_t> most_;
  const std::optional<std::size_t> ration_;
  const std::size_t fiber_size_;
  StackMemory fibers_;
  OwnStacks own_;
  alignas(64) std::atomic<std::size_t> in_use_{0};  // Counted only under `most_`.
  std::atomic<std::size_t> rationed_{0};            // Counted only under `ration_`.
};

/// The stacks that one processor keeps at hand.
class StackCache {
 public:
  explicit StackCache(StackPool& pool) noexcept : pool_(pool) {}
  StackCache(const StackCache&) = delete;
  StackCache& operator=(const StackCache&) = delete;
  ~StackCache() { flush(); }

  /// Null if it has none.
  Stack* take(StackKind kind) noexcept {
    Shelf& shelf = shelf_of(kind);
    return shelf.size > 0 ? shelf.stacks[--shelf.size] : nullptr;
  }

  void give(Stack& stack) noexcept {
    Shelf& shelf = shelf_of(kind_of(stack));
    // A rationed stack must not lie here while another processor's task waits for one.
    if (shelf.size == shelf.stacks.size() || pool_.is_rationed(kind_of(stack))) {
      return pool_.give(stack);
    }
    shelf.stacks[shelf.size++] = &stack;
  }

  void swap(StackCache& other) noexcept { shelves_.swap(other.shelves_); }

  void flush() noexcept {
    for (Shelf& shelf : shelves_) {
      while (shelf.size > 0) pool_.give(*shelf.stacks[--shelf.size]);
    }
  }

 private:
  struct Shelf {
    std::size_t size = 0;
    std::array<Stack*, 32> stacks{};
  };

  Shelf& shelf_of(StackKind kind) noexcept { return shelves_[static_cast<std::size_t>(kind)]; }

  StackPool& pool_;
  std::array<Shelf, 2> shelves_;
};

}  // namespace weft::detail
