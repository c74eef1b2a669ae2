// A count over a period.
#pragma once

#include <chrono>
#include <cstdint>

namespace weft::config {

/// How often something may happen, written `100/s`, `600/m` or `5/10s`.
struct Rate {
  std::uint32_t count = 0;
  std::chrono::nanoseconds period = std::chrono::seconds(1);

  friend bool operator==(const Rate&, const Rate&) = default;
};

}  // namespace weft::config
