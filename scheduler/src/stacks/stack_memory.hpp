#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "stacks/block_pool.hpp"
#include "weft/scheduler/options.hpp"

namespace weft::detail {

/// As below the main stack. A library that was built without -fstack-clash-protection can jump over
/// a guard that is smaller than one of its frames.
inline constexpr std::size_t thread_guard_size = std::size_t{1024} * 1024;

/// How many stacks the process has mappings for. Empty if guards need none.
std::optional<std::size_t> most_guarded_stacks(StackGuards guards);

/// Blocks for stacks of one size, each with a guard at its low end.
class StackMemory {
 public:
  /// `most` is what `most_guarded_stacks` gave.
  StackMemory(std::size_t size, std::size_t guard_size, std::optional<std::size_t> most);

  /// All of `block` but its guard.
  [[nodiscard]] std::span<std::byte> usable(BlockPool::Block block) const noexcept {
    return {block.memory + guard_size_, size_};
  }
  BlockPool& blocks() noexcept { return blocks_; }

 private:
  const std::size_t size_;
  const std::size_t guard_size_;
  const std::optional<std::size_t> most_;
  BlockPool blocks_;
};

}  // namespace weft::detail
