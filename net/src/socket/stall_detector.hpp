#pragma once

#include <utility>

#include "weft/scheduler/time.hpp"

namespace weft::net {

/// Tells a peer that has stopped taking output from one that is only slow. Its user checks at
/// each `interval`, and a stall is a whole timeout of checks without progress.
class StallDetector {
 public:
  static constexpr Duration interval(Duration stall_timeout) noexcept {
    return stall_timeout / checks;
  }

  bool has_stalled(bool progressed) noexcept {
    idle_checks_ = progressed ? 0 : idle_checks_ + 1;
    return idle_checks_ == checks;
  }

  /// The kernel reports room only once a third of its buffer is free, which may be megabytes. A
  /// slow reader's progress shows in the length of the send queue long before that.
  bool queue_shrank(int queued_bytes) noexcept {
    return queued_bytes < std::exchange(queued_bytes_, queued_bytes);
  }

 private:
  static constexpr int checks = 4;

  int idle_checks_ = 0;
  int queued_bytes_ = 0;
};

}  // namespace weft::net
