#include "client/balancer.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace weft::client {

Backend* Balancer::choose(const Backends& backends, const Visited& visited,
                          TimePoint now) noexcept {
  const auto is_among = [](const Backends& some, const std::shared_ptr<Backend>& one) {
    return std::ranges::find(some, one) != some.end();
  };
  int busiest = 0;
  float quickest = std::numeric_limits<float>::infinity();
  for (const std::shared_ptr<Backend>& one : backends) {
    if (one->health->standing(now) != AddressHealth::Standing::good) continue;
    busiest = std::max(busiest, one->in_flight.load());
    if (const float latency = one->latency.milliseconds();
        latency > 0 && !one->health->is_doubted(now))
      quickest = std::min(quickest, latency);
  }
  const auto burden = [&](const std::shared_ptr<Backend>& one) {
    // One that fails fast has nothing in flight, and must not draw the calls for that.
    const int calls = one->health->is_doubted(now) ? busiest : one->in_flight.load();
    const float slowness = one->latency.milliseconds() / quickest;
    return std::tuple(one->health->standing(now), is_among(visited.failed, one),
                      static_cast<float>(calls + 1) *
                          (slowness > 2 && one->latency.pass_over(now) ? slowness : 1));
  };

  // Relaxed: a lost update only repeats a turn.
  std::atomic<std::size_t>& turn = turns_.local().next;
  const std::size_t first = turn.load(std::memory_order_relaxed);
  Backend* best = nullptr;
  decltype(burden(nullptr)) least;
  for (std::size_t step = 0; step < backends.size(); ++step) {
    const std::size_t index = (first + step) % backends.size();
    const std::shared_ptr<Backend>& one = backends[index];
    if (is_among(visited.unreachable, one) || one->health->breaker_is_open(now)) continue;
    if (const auto its = burden(one); !best || its < least) {
      best = one.get();
      least = its;
      turn.store(index + 1, std::memory_order_relaxed);
    }
  }
  return best;
}

}  // namespace weft::client
