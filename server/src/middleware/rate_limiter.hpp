#pragma once

#include <algorithm>
#include <atomic>

#include "weft/scheduler/time.hpp"

namespace weft::server {

/// A token bucket in one word: the time at which it would be full again. Any task may use it.
class RateLimiter {
 public:
  RateLimiter(unsigned count, Duration period) noexcept
      : step_(std::max(period / count, Duration(1))), depth_(step_ * count) {}

  /// Zero if the request may pass, and otherwise the time until one could.
  Duration try_pass(TimePoint now) noexcept {
    for (TimePoint full_at = full_at_;;) {
      TimePoint later = full_at;
      const Duration wait = try_take(later, now);
      if (wait > Duration::zero() || full_at_.compare_exchange_weak(full_at, later)) return wait;
    }
  }

  /// The same, for a bucket of this size that the caller keeps.
  Duration try_take(TimePoint& full_at, TimePoint now) const noexcept {
    const TimePoint later = std::max(full_at, now) + step_;
    if (later - now > depth_) return later - now - depth_;
    full_at = later;
    return Duration::zero();
  }

 private:
  const Duration step_;
  const Duration depth_;
  std::atomic<TimePoint> full_at_{};
};

}  // namespace weft::server
