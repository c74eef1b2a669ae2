#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

#include "weft/scheduler/detail/idle_count.hpp"
#include "weft/scheduler/detail/intrusive_list.hpp"
#include "weft/scheduler/detail/ranked_lock.hpp"

namespace weft::detail {

/// Equal blocks of memory, mapped a slab at a time, that go back to the system when no longer used.
/// Stacks and Task objects each come from one, behind a cache that spares its lock.
class BlockPool {
 public:
  struct Slab;
  struct Block {
    std::byte* memory = nullptr;
    Slab* slab = nullptr;
  };

  /// `prepare` is called once on each newly mapped block, and returns false if it fails.
  BlockPool(std::size_t block_size, std::size_t max_blocks, std::function<bool(Block)> prepare);
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  /// `memory` is null if no block can be had.
  Block take() noexcept;
  void give(Block block) noexcept;

  /// Starts a new period. As much as was idle through all of the last one can then be trimmed.
  void age() noexcept;
  /// Gives one slab's idle memory to the system. False if there was none to give.
  bool trim_one() noexcept;
  /// Whether a later `trim_one` could find something.
  [[nodiscard]] bool holds_idle_memory() noexcept;

  /// Visits every mapped block, in use or not. None is unmapped meanwhile.
  void for_each(const std::function<void(std::byte*)>& visit);

  /// Keeps every block mapped while `work` runs.
  void while_mapped(const std::function<void()>& work);

 private:
  friend struct DebuggerView;

  struct Mapping : ListHook {
    std::byte* base = nullptr;
    Slab* slab = nullptr;
  };

  Slab* map_slab() noexcept;
  void unmap(Slab& slab) noexcept;
  void link(Slab& slab) noexcept;
  void unlink(Slab& slab) noexcept;
  IntrusiveList<Slab>* list_for(const Slab& slab) noexcept;

  const std::size_t block_size_;
  const std::size_t blocks_per_slab_;
  const std::uint64_t all_blocks_;  // One bit for each.
  const std::size_t max_slabs_;
  const std::function<bool(Block)> prepare_;

  std::mutex unmapping_;  // Held to unmap a slab, or to keep that from happening.
  LeafLock lock_;         // Guards the rest, and the slabs.
  IntrusiveList<Mapping> all_;
  IntrusiveList<Slab> warm_;  // With free blocks that take memory, most recently used first.
  IntrusiveList<Slab> cold_;  // With free blocks that take none.
  std::size_t slab_count_ = 0;
  IdleCount warm_blocks_;
};

}  // namespace weft::detail
