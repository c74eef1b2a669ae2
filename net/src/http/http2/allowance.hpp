#pragma once

#include <algorithm>
#include <utility>

#include "weft/scheduler/time.hpp"

namespace weft::http2 {

/// How many more frames of some kind a peer may send before it counts as a flood: a token bucket.
class Allowance {
 public:
  explicit Allowance(double per_second) noexcept : per_second_(per_second) {}

  void earn() noexcept { left_ += 1; }
  /// False if there was none left.
  bool spend(TimePoint now) noexcept {
    const std::chrono::duration<double> passed = now - std::exchange(spent_at_, now);
    left_ = std::min(left_ + passed.count() * per_second_, burst) - 1;
    return left_ >= 0;
  }

 private:
  static constexpr double burst = 1000;

  double per_second_;
  double left_ = burst;
  TimePoint spent_at_{};
};

}  // namespace weft::http2
