#pragma once

#include <algorithm>
#include <atomic>
#include <span>
#include <utility>

#include "client/backend.hpp"
#include "weft/metrics/per_processor.hpp"

namespace weft::client {

/// Chooses the backend with the fewest calls in flight. Those that are equally busy take turns.
class Balancer {
 public:
  /// It leaves out `tried` and those that are ejected, and takes one that is avoided only for want
  /// of another. Null if none is left.
  Backend* choose(const Backends& backends, std::span<const std::shared_ptr<Backend>> tried,
                  TimePoint now) noexcept {
    const auto burden = [now](const Backend& backend) {
      return std::pair(backend.health.is_avoided(now), backend.in_flight.load());
    };
    const std::size_t first = backends.size() > 1 ? turns_.local().count++ : 0;
    Backend* best = nullptr;
    for (std::size_t step = 0; step < backends.size(); ++step) {
      const std::shared_ptr<Backend>& one = backends[(first + step) % backends.size()];
      if (std::ranges::find(tried, one) != tried.end() || one->health.is_ejected(now)) continue;
      if (!best || burden(*one) < burden(*best)) best = one.get();
    }
    return best;
  }

 private:
  struct Turn {
    std::atomic<std::size_t> count{1};
  };

  PerProcessor<Turn> turns_;
};

}  // namespace weft::client
