#pragma once

#include <algorithm>

#include "client/backend.hpp"

namespace weft::client {

/// Whether `failing` does so much worse than its peers that they should take its calls. If all
/// fail alike, as when one path is broken or all shed load, none is. At most half can be.
inline bool is_outlier(const Backend& failing, const Backends& all, TimePoint now) noexcept {
  using Standing = AddressHealth::Standing;
  constexpr float three_in_a_row = 0.3F;
  const float rate = failing.health->failure_rate();
  if (rate < three_in_a_row || failing.health->standing(now) != Standing::good) return false;
  std::size_t peers = 0;
  float their_rates = 0;
  for (const std::shared_ptr<Backend>& one : all) {
    if (one.get() == &failing || one->health->standing(now) != Standing::good) continue;
    ++peers;
    their_rates += one->health->failure_rate();
  }
  const auto ejected = std::ranges::count(
      all, Standing::ejected, [now](const auto& one) { return one->health->standing(now); });
  const auto out = static_cast<std::size_t>(ejected) + 1;
  return peers >= out && their_rates / static_cast<float>(peers) < rate / 2;
}

}  // namespace weft::client
