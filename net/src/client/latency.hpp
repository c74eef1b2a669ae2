#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>

#include "weft/scheduler/time.hpp"

namespace weft::client {

/// How long one address lately takes to answer. The mean is geometric, and it takes several slow
/// samples in a row to double it. Samples that race may be lost, so all is relaxed.
class Latency {
 public:
  void add(Duration sample, TimePoint now) noexcept {
    // Differences far below a millisecond are noise.
    const float latest = std::chrono::duration<float, std::milli>(sample).count() + 1;
    const float before = mean_.load(relaxed);
    const int count = count_.load(relaxed);
    float mean = before * std::sqrt(std::sqrt(std::min(latest / before, 4.F)));
    // The first samples include connecting, and after a pause a quick one shows a recovery.
    if (count < enough || is_stale(now)) mean = count == 0 ? latest : std::min(mean, latest);
    if (count < enough) count_.store(count + 1, relaxed);
    mean_.store(mean, relaxed);
    passed_over_.store(0, relaxed);
    stale_at_.store(now + std::max<Duration>(std::chrono::seconds(2), 4 * sample), relaxed);
  }

  /// 0 until there are enough samples.
  [[nodiscard]] float milliseconds() const noexcept {
    return count_.load(relaxed) >= enough ? mean_.load(relaxed) : 0;
  }

  /// For a slow address, at each choice. False once it is time for a call to show its recovery.
  [[nodiscard]] bool pass_over(TimePoint now) noexcept {
    if (const int times = passed_over_.load(relaxed); times < between_probes)
      passed_over_.store(times + 1, relaxed);
    return !is_stale(now);
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  static constexpr int enough = 3;
  static constexpr int between_probes = 20;

  [[nodiscard]] bool is_stale(TimePoint now) const noexcept {
    return passed_over_.load(relaxed) >= between_probes && now >= stale_at_.load(relaxed);
  }

  std::atomic<float> mean_{1};
  std::atomic<int> count_{0};
  std::atomic<int> passed_over_{0};
  std::atomic<TimePoint> stale_at_{};
};

}  // namespace weft::client
