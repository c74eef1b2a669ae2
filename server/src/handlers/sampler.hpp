#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>
#include <random>
#include <stdexcept>

#include "weft/metrics/per_processor.hpp"

namespace weft::server {

/// Picks a share of events. Steps of an irrational length keep closer to the share than dice would,
/// and fall in step with no pattern in the traffic.
class Sampler {
 public:
  /// Two samplers of the same events need different ones to be independent.
  enum class Step : std::uint64_t {
    golden_ratio = 0x9E3779B97F4A7C15,
    root_of_two = 0x6A09E667F3BCC909
  };

  /// Throws `std::invalid_argument`.
  Sampler(double percent, Step step)
      : share_(percent / 100), step_(static_cast<std::uint64_t>(step)) {
    if (std::isnan(percent) || percent < 0 || percent > 100)
      throw std::invalid_argument("a share must be from 0 to 100 percent");
    std::random_device random;
    for (Position& position : positions_.all()) position.at = std::uint64_t{random()} << 32U;
  }

  bool picks() noexcept {
    const std::uint64_t at = positions_.local().at += step_;
    return static_cast<double>(at >> 11U) * 0x1p-53 < share_;
  }

 private:
  struct Position {
    std::atomic<std::uint64_t> at{0};
  };

  const double share_;
  const std::uint64_t step_;
  PerProcessor<Position> positions_;
};

}  // namespace weft::server
