#pragma once

#include <atomic>
#include <cstdint>

namespace weft::detail {

/// A count that one thread raises and any thread reads.
class OwnedCounter {
 public:
  // Release pairs with read(), so that what led to the count is seen with it.
  void add(std::uint64_t amount = 1) noexcept {
    value_.store(value_.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }
  [[nodiscard]] std::uint64_t read() const noexcept {
    return value_.load(std::memory_order_acquire);
  }

 private:
  std::atomic<std::uint64_t> value_{0};
};

}  // namespace weft::detail
