#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "stacks/stack.hpp"
#include "stacks/stack_memory.hpp"
#include "system/futex.hpp"
#include "weft/scheduler/detail/idle_count.hpp"

namespace weft::detail {

/// The stacks that have their own thread-locals. Making or freeing one takes a thread's start and
/// end, and freeing runs the program's destructors. So idle ones are kept whole, and a *keeper*
/// thread makes a few ahead of need and frees those that stay idle.
class OwnStacks {
 public:
  struct Settings {
    std::size_t stack_size = 0;
    std::optional<std::size_t> most_stacks;
    bool makes_spares = true;
    std::string keeper_name;
    void (*entry)() = nullptr;
  };

  explicit OwnStacks(Settings settings);
  ~OwnStacks() { close(); }

  /// It may block the thread for a moment. Null if there is no memory or no thread.
  Stack* take() noexcept;
  void give(Stack& stack) noexcept;

  [[nodiscard]] bool has_idle() noexcept;

  /// Starts a new period, and has those freed that were idle through all of the last.
  void age() noexcept;
  [[nodiscard]] bool has_surplus() noexcept;
  /// Frees them all, on the calling thread. None may be in use.
  void close() noexcept;

  /// The keeper starts when it is first needed.
  [[nodiscard]] bool has_keeper() const noexcept { return has_keeper_.load(); }
  BlockPool& blocks() noexcept { return memory_.blocks(); }

 private:
  Stack* make() noexcept;
  Stack* set_up(BlockPool::Block block, const DormantThread& thread) noexcept;
  void add_last(Stack& stack) noexcept;
  bool free(Stack& stack) noexcept;
  void wake_keeper() noexcept;
  void keep() noexcept;
  bool do_one_chore() noexcept;
  [[nodiscard]] bool trim_is_due() const noexcept { return freed_since_trim_.load() >= 1024; }
  [[nodiscard]] std::size_t spares_wanted() const noexcept;
  [[nodiscard]] std::size_t spares_kept() const noexcept;

  const Settings settings_;
  StackMemory memory_;
  std::atomic<bool> has_keeper_{false};
  std::atomic<bool> closed_{false};
  std::atomic<bool> last_make_failed_{false};
  std::atomic<std::size_t> freed_since_trim_{0};
  Signal keeper_signal_;
  std::mutex starting_;  // Guards `keeper_`.
  std::thread keeper_;

  LeafLock lock_;              // Guards the rest.
  IntrusiveList<Stack> idle_;  // Most recently used first.
  IdleCount idle_count_;
  std::size_t in_use_ = 0;
};

}  // namespace weft::detail
