// Counters, gauges and histograms. Any task or thread may update one, and never waits for it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "weft/metrics/per_processor.hpp"

namespace weft {
namespace detail {

/// Updates are relaxed throughout: they publish nothing, and a scrape may miss the latest.
class ShardedSum {
 public:
  void add(double amount) noexcept { shards_.local().fetch_add(amount, std::memory_order_relaxed); }
  [[nodiscard]] double total() const noexcept;

 private:
  PerProcessor<std::atomic<double>> shards_;
};

}  // namespace detail

/// A total that only rises.
class Counter {
 public:
  /// An amount that is negative or not a number is ignored.
  void add(double amount = 1) noexcept {
    if (amount > 0) sum_.add(amount);
  }
  [[nodiscard]] double value() const noexcept { return sum_.total(); }

 private:
  detail::ShardedSum sum_;
};

/// A level that rises and falls.
class Gauge {
 public:
  void add(double amount) noexcept { changes_.add(amount); }
  void set(double level) noexcept { base_ = level - changes_.total(); }
  [[nodiscard]] double value() const noexcept { return base_ + changes_.total(); }

 private:
  std::atomic<double> base_{0};
  detail::ShardedSum changes_;
};

/// Bucket bounds, in seconds, that suit requests.
inline constexpr std::array duration_bounds{1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3,
                                            0.01, 0.025,  0.05, 0.1,  0.25,   0.5,
                                            1.0,  2.5,    5.0,  10.0, 30.0};

/// How many observations fell at or below each of some bounds.
class Histogram {
 public:
  static constexpr std::size_t max_bounds = 46;

  /// Throws `std::invalid_argument` unless `bounds` are finite, rising and at most `max_bounds`.
  explicit Histogram(std::span<const double> bounds);

  /// A value that is not a number is ignored.
  void observe(double value) noexcept;
  void observe(Duration time) noexcept { observe(std::chrono::duration<double>(time).count()); }

  [[nodiscard]] std::span<const double> bounds() const noexcept { return bounds_; }
  /// For each bucket alone. The last has no bound.
  [[nodiscard]] std::vector<std::uint64_t> counts() const;
  [[nodiscard]] double sum() const noexcept;

 private:
  struct Cells {
    std::atomic<double> sum{0};
    std::array<std::atomic<std::uint64_t>, max_bounds + 1> counts{};
  };

  std::vector<double> bounds_;
  PerProcessor<Cells> shards_;
};

}  // namespace weft
