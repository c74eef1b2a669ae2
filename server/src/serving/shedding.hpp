#pragma once

#include <mutex>

#include "weft/scheduler/detail/spin_lock.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::server {

/// Decides which requests to refuse because they have been in a run queue for too long. One hiccup
/// is forgiven: it refuses only once late requests have kept coming for a while, and forgets after
/// a second without one. Requests that are on time prove nothing, since the queues are not strictly
/// in order. A route that brings little of the late work is spared.
///
/// Any task may call it. It touches nothing while requests are on time.
class Shedder {
 public:
  static constexpr Duration sustained = std::chrono::milliseconds(100);
  static constexpr Duration memory = std::chrono::seconds(1);

  /// The work that one route's late requests have brought in the latest two windows.
  class Demand {
    friend class Shedder;

    std::uint64_t window_ = 0;
    Duration current_{};
    Duration previous_{};
  };

  /// The queue settles at the allowance of the lowest priority whose refusal is relief enough.
  static Duration allowance(Priority priority, Duration max_queue_delay) noexcept {
    if (max_queue_delay == Duration::max() || priority == Priority::normal) return max_queue_delay;
    return priority == Priority::low ? max_queue_delay / 2 : max_queue_delay * 3 / 2;
  }

  struct LateRequest {
    Priority priority = Priority::normal;
    Duration waited{};
    Duration allowance{};
    Duration cost{};  ///< Of its handler.
  };

  bool should_refuse(const LateRequest& request, Demand& route, TimePoint now) noexcept {
    const std::scoped_lock lock(lock_);
    if (now - last_late_ > memory) first_late_ = now;
    last_late_ = now;
    add(route, request.cost + cost_of_any_request, now);
    if (now - first_late_ < sustained) return false;
    const bool brings_little = 2 * route.previous_ * previous_.routes < previous_.demand;
    // If refusing the others has not been enough, sparing this route would only lengthen the queue.
    return !brings_little || request.priority == Priority::low ||
           request.waited / 4 > request.allowance;
  }

 private:
  static constexpr Duration cost_of_any_request = std::chrono::microseconds(10);

  struct Totals {
    Duration demand{};
    int routes = 0;
  };

  void add(Demand& route, Duration cost, TimePoint now) noexcept {
    if (now - window_began_ >= sustained) {
      ++window_;
      window_began_ = now;
      previous_ = std::exchange(current_, {});
    }
    if (route.window_ != window_) {
      route.previous_ = route.window_ + 1 == window_ ? route.current_ : Duration::zero();
      route.current_ = {};
      route.window_ = window_;
      ++current_.routes;
    }
    route.current_ += cost;
    current_.demand += cost;
  }

  detail::SpinLock lock_;  // Guards the rest, and each Demand.
  TimePoint first_late_{};
  TimePoint last_late_{};
  TimePoint window_began_{};
  std::uint64_t window_ = 1;
  Totals current_;
  Totals previous_;
};

}  // namespace weft::server
