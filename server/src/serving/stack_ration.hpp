#pragma once

#include <algorithm>
#include <map>
#include <mutex>

#include "weft/scheduler/detail/hosting.hpp"
#include "weft/scheduler/semaphore.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::server {

/// For a program whose thread-locals are so large that only `max_threads` tasks may have them.
/// Connections then run on small stacks, and each handler in a task of its own, for which requests
/// queue. Some of the ration is left for handlers' children, and no route gets all of the rest.
class StackRation {
 public:
  template <class F>
  void run(TaskName route, F&& handler) {
    const Permit of_route(permits_of(route));
    const Permit of_server(all_);
    TaskGroup group;
    group.go({.name = route, .priority = this_task::priority()}, std::ref(handler));
    group.wait();
  }

 private:
  struct Permit {
    explicit Permit(Semaphore& permits) : from(permits) { from.acquire(); }
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit() { from.release(); }

    Semaphore& from;
  };

  static std::ptrdiff_t eighths_of_ration(std::size_t eighths) noexcept {
    return std::max<std::ptrdiff_t>(detail::stack_ration() * eighths / 8, 1);
  }

  Semaphore& permits_of(TaskName route) {
    const std::scoped_lock lock(lock_);
    const bool is_first = routes_.empty();
    Semaphore& permits = routes_.try_emplace(route.c_str(), eighths_of_ration(5)).first->second;
    if (is_first) all_.release(eighths_of_ration(6));
    return permits;
  }

  Semaphore all_{0};
  std::mutex lock_;  // Guards the rest.
  std::map<const char*, Semaphore> routes_;
};

}  // namespace weft::server
