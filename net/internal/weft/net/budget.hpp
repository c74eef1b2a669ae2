// A limit that all requests share, without a cache line that they all write.
#pragma once

#include <atomic>
#include <cstdint>

#include "weft/metrics/per_processor.hpp"
#include "weft/scheduler/detail/spin_lock.hpp"

namespace weft::net {

/// Each processor draws a batch from a common pool and spends that. A refusal comes only after all
/// batches have been called back. Any task or thread may use it.
class Budget {
 public:
  /// Idle batches together hold at most about `2 / granularity` of the limit.
  explicit Budget(std::int64_t limit, std::int64_t granularity = 8) noexcept
      : granularity_(granularity) {
    set_limit(limit);
  }

  /// What is out already stays out, even beyond a lower limit.
  void set_limit(std::int64_t limit) noexcept;

  [[nodiscard]] bool try_take(std::int64_t amount) noexcept {
    std::atomic<std::int64_t>& batch = batches_.local();
    for (std::int64_t left = batch; left >= amount;) {
      if (batch.compare_exchange_weak(left, left - amount)) return true;
    }
    return take_from_pool(amount, false);
  }
  /// Even beyond the limit.
  void take(std::int64_t amount) noexcept {
    if (!try_take(amount)) take_from_pool(amount, true);
  }
  void give(std::int64_t amount) noexcept {
    const std::int64_t in_hand = batches_.local() += amount;
    if (in_hand > 2 * batch_size_) return_surplus();
  }

  /// What is left, not counting the batches. Below zero once `take` has gone beyond the limit.
  [[nodiscard]] std::int64_t left() const noexcept { return pool_; }

 private:
  bool take_from_pool(std::int64_t amount, bool force) noexcept;
  void return_surplus() noexcept;
  void recall_batches() noexcept;
  void size_batches() noexcept;

  const std::int64_t granularity_;
  PerProcessor<std::atomic<std::int64_t>> batches_;
  std::atomic<std::int64_t> batch_size_{0};  // 0 while the pool is overdrawn.

  alignas(64) detail::SpinLock lock_;  // Guards the rest.
  std::int64_t limit_ = 0;
  std::atomic<std::int64_t> pool_{0};  // It may be read without the lock.
};

}  // namespace weft::net
