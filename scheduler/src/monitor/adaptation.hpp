// How the monitor changes the scheduler's rules with the load, as a plain function.
#pragma once

#include <optional>

#include "weft/scheduler/options.hpp"

namespace weft::detail {

/// The time over which a `Load` is measured.
inline constexpr Duration load_window = std::chrono::milliseconds(100);

struct Load {
  /// The share of the processors' time in which they were not idle.
  double busy = 0;
  /// The share of their time that went to slices which ran out.
  double in_expired_slices = 0;
  /// The share of the cgroup's memory limit that is in use. Empty without a limit.
  std::optional<double> memory;
};

struct Adaptation {
  bool io_first = false;
  unsigned slice_factor = 1;
  bool memory_pressure = false;

  bool operator==(const Adaptation&) const = default;
};

/// Each state ends at a lower level than it starts at, so that it does not flap.
Adaptation adapt(const Adaptation& before, const Load& load, const AdaptiveRules& rules) noexcept;

}  // namespace weft::detail
