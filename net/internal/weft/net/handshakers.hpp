#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "weft/scheduler/channel.hpp"
#include "weft/scheduler/semaphore.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::net {

/// A few tasks that compute all of a port's TLS handshakes. A handshake leaves a deep stack, a full
/// allocator cache and OpenSSL's random generators in the task that has run it. In each
/// connection's own task, that would double the cost of a request that waits.
class Handshakers {
 public:
  /// Call it from a task. They start as they are needed, and outlast its cancellation.
  Handshakers() = default;
  Handshakers(const Handshakers&) = delete;
  Handshakers& operator=(const Handshakers&) = delete;
  ~Handshakers() { jobs_.close(); }

  /// Returns or throws what `step` does, which must not wait.
  bool run(const std::function<bool()>& step);

 private:
  struct Job {
    const std::function<bool()>& step;
    bool result = false;
    std::exception_ptr failure;
    Semaphore done{0};
  };

  void serve() noexcept;
  void add_task();

  Channel<Job*> jobs_;
  std::atomic<std::size_t> count_{0};
  TaskGroup tasks_;
};

}  // namespace weft::net
