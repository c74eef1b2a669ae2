#include "weft/metrics/instruments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <thread>

namespace weft {

std::size_t shard_count() noexcept {
  static const std::size_t count =
      std::bit_ceil(std::clamp(std::thread::hardware_concurrency(), 1U, 256U));
  return count;
}

double detail::ShardedSum::total() const noexcept {
  double total = 0;
  for (const auto& shard : shards_.all()) total += shard.load(std::memory_order_relaxed);
  return total;
}

Histogram::Histogram(std::span<const double> bounds) : bounds_(bounds.begin(), bounds.end()) {
  const bool finite =
      std::ranges::all_of(bounds, [](double bound) { return std::isfinite(bound); });
  const bool rising = std::ranges::adjacent_find(bounds, std::greater_equal()) == bounds.end();
  if (!finite || !rising || bounds.size() > max_bounds) {
    throw std::invalid_argument("a histogram takes up to 46 finite bounds, in rising order");
  }
}

// Relaxed, here and below, for the reason that ShardedSum gives.
void Histogram::observe(double value) noexcept {
  if (std::isnan(value)) return;
  Cells& cells = shards_.local();
  const auto bucket = std::ranges::lower_bound(bounds_, value) - bounds_.begin();
  cells.counts[bucket].fetch_add(1, std::memory_order_relaxed);
  cells.sum.fetch_add(value, std::memory_order_relaxed);
}

std::vector<std::uint64_t> Histogram::counts() const {
  std::vector<std::uint64_t> counts(bounds_.size() + 1);
  for (const Cells& cells : shards_.all()) {
    for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
      counts[bucket] += cells.counts[bucket].load(std::memory_order_relaxed);
    }
  }
  return counts;
}

double Histogram::sum() const noexcept {
  double sum = 0;
  for (const Cells& cells : shards_.all()) sum += cells.sum.load(std::memory_order_relaxed);
  return sum;
}

}  // namespace weft
