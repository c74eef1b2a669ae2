#pragma once

#include <atomic>
#include <cstdint>

namespace weft::net {

/// A limit of which no route can take all: each holds at most `greed` times what it has left free.
/// Any thread may use it.
class SharedLimit {
 public:
  /// What one route holds.
  using Share = std::atomic<std::int64_t>;

  explicit constexpr SharedLimit(std::int64_t greed, std::int64_t limit = 0) noexcept
      : greed_(greed), limit_(limit) {}

  void set_limit(std::int64_t limit) noexcept { limit_ = limit; }
  [[nodiscard]] std::int64_t limit() const noexcept { return limit_; }
  [[nodiscard]] std::int64_t taken() const noexcept { return taken_; }

  [[nodiscard]] bool try_take(Share& share, std::int64_t amount) noexcept {
    // Looking first keeps a route that is being refused from taking, for a moment, what is left.
    if (!allows(share + amount, taken_ + amount)) return false;
    const std::int64_t taken = taken_ += amount;
    const std::int64_t held = share += amount;
    if (allows(held, taken)) return true;
    give(share, amount);
    return false;
  }
  void give(Share& share, std::int64_t amount) noexcept {
    taken_ -= amount;
    share -= amount;
  }

 private:
  [[nodiscard]] bool allows(std::int64_t held, std::int64_t taken) const noexcept {
    const std::int64_t free = limit_ - taken;
    return free >= 0 && held / greed_ <= free;
  }

  const std::int64_t greed_;
  std::atomic<std::int64_t> limit_;
  alignas(64) std::atomic<std::int64_t> taken_{0};
};

/// What one route holds of the limits that routes share.
struct RouteShare {
  SharedLimit::Share streams{0};
  SharedLimit::Share reserved_bytes{0};
  SharedLimit::Share reserved_places{0};
};

}  // namespace weft::net
