#pragma once

#include "client/backend.hpp"

namespace weft::client {

/// Notes a failure, and says whether that address now does so much worse than its peers that they
/// should take its calls. If all fail alike, as when one path is broken or all shed load, none
/// does. At most half can be ejected.
inline bool fails_as_outlier(const Backend& failing, const Backends& all, TimePoint now) noexcept {
  using Standing = AddressHealth::Standing;
  int peers = 0;
  int ejected = 0;
  float their_rates = 0;
  for (const std::shared_ptr<Backend>& one : all) {
    const Standing standing = one->health->standing(now);
    if (standing == Standing::ejected) ++ejected;
    if (one.get() == &failing || standing != Standing::good) continue;
    ++peers;
    their_rates += one->health->failure_rate();
  }
  AddressHealth& health = *failing.health;
  health.note_failure(peers > 0 ? their_rates / static_cast<float>(peers) : 1);
  return health.does_worse() && health.standing(now) == Standing::good && peers > ejected;
}

}  // namespace weft::client
