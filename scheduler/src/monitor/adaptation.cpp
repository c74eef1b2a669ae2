#include "monitor/adaptation.hpp"

#include <algorithm>

namespace weft::detail {

Adaptation adapt(const Adaptation& before, const Load& load, const AdaptiveRules& rules) noexcept {
  constexpr unsigned largest_factor = 4;
  unsigned factor = before.slice_factor;
  if (load.in_expired_slices > 0.5) factor = std::min(factor * 2, largest_factor);
  if (load.in_expired_slices < 0.25) factor = std::max(factor / 2, 1U);
  return {
      .io_first = rules.io_first && load.busy > (before.io_first ? 0.75 : 0.85),
      .slice_factor = rules.grow_slice ? factor : 1,
      .memory_pressure = rules.release_memory && load.memory > (before.memory_pressure ? 0.8 : 0.9),
  };
}

}  // namespace weft::detail
