// Stops calls to something that keeps failing, so that it can recover and callers fail fast.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "weft/scheduler/time.hpp"

namespace weft {

/// It opens after some failures in a row. After the cool-down it lets one probe through, whose
/// outcome closes it or opens it again. Any task or thread may use it.
class CircuitBreaker {
 public:
  struct Options {
    /// 0 never opens it.
    unsigned failures = 5;
    Duration cool_down = std::chrono::seconds(10);

    bool operator==(const Options&) const = default;
  };

  /// `unknown` is for a call that was given up before it could tell.
  enum class Outcome { success, failure, unknown };
  using Ticket = std::uint64_t;

  explicit CircuitBreaker(Options options) noexcept : options_(options) {}

  /// Empty while it is open. Each ticket must be reported once.
  std::optional<Ticket> admit(TimePoint now = Clock::now()) noexcept;
  /// Whether `admit` would refuse.
  bool is_open(TimePoint now) noexcept;
  /// True if this is what opens it.
  bool report(Ticket ticket, Outcome outcome, TimePoint now = Clock::now()) noexcept;

 private:
  const Options options_;
  std::mutex lock_;  // Guards the rest.
  Ticket era_ = 0;   // Changes with the state, so that a slow call from an earlier one has no say.
  unsigned failures_ = 0;
  std::optional<TimePoint> open_until_;
};

}  // namespace weft
