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
    if (count < enough || now >= stale_at_.load(relaxed))
      mean = count == 0 ? latest : std::min(mean, latest);
    if (count < enough) count_.store(count + 1, relaxed);
    mean_.store(mean, relaxed);
    stale_at_.store(now + std::max<Duration>(std::chrono::seconds(2), 4 * sample), relaxed);
  }

  /// 0 without recent samples, so that a slow address gets a call now and then to show its
  /// recovery.
  [[nodiscard]] float milliseconds(TimePoint now) const noexcept {
    return count_.load(relaxed) >= enough && now < stale_at_.load(relaxed) ? mean_.load(relaxed)
                                                                           : 0;
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  static constexpr int enough = 3;

  std::atomic<float> mean_{1};
  std::atomic<int> count_{0};
  std::atomic<TimePoint> stale_at_{};
};

}  // namespace weft::client
