#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/detail/hosting.hpp"
#include "weft/scheduler/semaphore.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::server {

/// For a program whose thread-locals are so large that only `max_threads` tasks may have them.
/// Connections then run on small stacks, and each handler in a task of its own, for which requests
/// queue. Some of the ration is left for handlers' children, and no route gets all of the rest.
class StackRation {
 public:
  /// False, without a wait, if none of the route's queue has moved for `patience`.
  template <class F>
  bool run(TaskName route, Duration patience, TimePoint due, F& handler) {
    Route& queue = of(route);
    if (queue.waiting > 0 && Clock::now() - queue.moved_at.load() > patience) return false;
    if (queue.waiting == 0) queue.moved_at = Clock::now();
    ++queue.waiting;
    std::optional<detail::ScopeExit<std::function<void()>>> counted([&] { --queue.waiting; });
    const Permit of_route(queue.permits, due);
    const Permit of_server(all_, due);
    queue.moved_at = Clock::now();
    counted.reset();
    run_unlimited(route, handler);
    return true;
  }

  /// For a probe, which must not wait behind requests.
  template <class F>
  static void run_unlimited(TaskName route, F& handler) {
    TaskGroup group;
    group.go({.name = route, .priority = this_task::priority()}, std::ref(handler));
    group.wait();
  }

 private:
  struct Route {
    explicit Route(std::ptrdiff_t most) noexcept : permits(most) {}

    Semaphore permits;
    std::atomic<int> waiting{0};
    std::atomic<TimePoint> moved_at{};
  };

  struct Permit {
    Permit(Semaphore& permits, TimePoint due) : from(permits) {
      const Deadline deadline(due);
      from.acquire();
    }
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit() { from.release(); }

    Semaphore& from;
  };

  static std::ptrdiff_t eighths_of_ration(std::size_t eighths) noexcept {
    return std::max<std::ptrdiff_t>(detail::stack_ration() * eighths / 8, 1);
  }

  Route& of(TaskName route) {
    const std::scoped_lock lock(lock_);
    const bool is_first = routes_.empty();
    Route& queue = routes_.try_emplace(route.c_str(), eighths_of_ration(5)).first->second;
    if (is_first) all_.release(eighths_of_ration(6));
    return queue;
  }

  Semaphore all_{0};
  std::mutex lock_;  // Guards the rest.
  std::map<const char*, Route> routes_;
};

}  // namespace weft::server
