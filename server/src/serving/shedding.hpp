#pragma once

#include <atomic>

#include "weft/scheduler/task.hpp"

namespace weft::server {

/// Decides which requests to refuse because they have queued for too long. One hiccup is forgiven:
/// it refuses only once late requests have kept coming for a while, and forgets after a second
/// without one. Requests that are on time prove nothing, since the queues are not strictly in
/// order.
///
/// Any task may call it. It touches nothing while requests are on time.
class Shedder {
 public:
  static constexpr Duration sustained = std::chrono::milliseconds(100);
  static constexpr Duration memory = std::chrono::seconds(1);

  bool should_refuse(Priority priority, Duration waited, Duration max_queue_delay,
                     TimePoint now) noexcept {
    if (waited <= allowance(priority, max_queue_delay)) [[likely]]
      return false;
    if (now - last_late_.load() > memory) first_late_ = now;
    last_late_ = now;
    return now - first_late_.load() >= sustained;
  }

 private:
  /// The queue settles at the allowance of the lowest priority whose refusal is relief enough.
  static Duration allowance(Priority priority, Duration max_queue_delay) noexcept {
    if (max_queue_delay == Duration::max() || priority == Priority::normal) return max_queue_delay;
    return priority == Priority::low ? max_queue_delay / 2 : max_queue_delay * 3 / 2;
  }

  std::atomic<TimePoint> first_late_{};
  std::atomic<TimePoint> last_late_{};
};

}  // namespace weft::server
