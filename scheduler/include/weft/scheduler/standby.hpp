// Lets a task put off work, such as a write, without risking a long delay.
#pragma once

#include <functional>

#include "weft/scheduler/detail/wait.hpp"

namespace weft {
namespace detail {
class Worker;
}

/// Starts `job` in another task if the calling task waits, yields or loses its processor within
/// the scope. It may also start needlessly, and never does while no stack is left. A task has at
/// most one at a time; `job` may throw only `Cancelled`, and keeps nothing in thread-locals.
class Standby {
 public:
  explicit Standby(std::function<void()> job) noexcept;
  Standby(const Standby&) = delete;
  Standby& operator=(const Standby&) = delete;
  /// Waits for `job` if it was started.
  ~Standby();

 private:
  friend class detail::Worker;

  void start() noexcept;
  void finish() noexcept;

  std::function<void()> job_;
  detail::Worker* worker_;
  detail::SpinLock lock_;  // Guards the rest.
  bool finished_ = false;
  detail::WaitQueue owner_;
};

}  // namespace weft
