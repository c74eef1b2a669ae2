// State that is split by processor, so that the request path writes no shared cache line.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "weft/scheduler/task.hpp"

namespace weft {

/// A power of two that is at least the number of CPUs, up to 256.
std::size_t shard_count() noexcept;

/// One `T` for each processor, on cache lines of its own. `T` still has to be thread-safe: a task
/// can lose its processor at any time, and processors beyond `shard_count()` share.
template <class T>
class PerProcessor {
 public:
  struct alignas(64) Shard : T {};

  [[nodiscard]] T& local() noexcept { return shards_[this_task::processor_index() & mask_]; }
  [[nodiscard]] std::span<Shard> all() noexcept { return shards_; }
  [[nodiscard]] std::span<const Shard> all() const noexcept { return shards_; }

 private:
  std::size_t mask_ = shard_count() - 1;
  std::vector<Shard> shards_ = std::vector<Shard>(mask_ + 1);
};

}  // namespace weft
