#pragma once

#include <atomic>
#include <utility>

#include "weft/scheduler.hpp"

namespace weft::server {

/// A task group that can be asked whether it has ended. Stopping must not hang on a task that is
/// stuck, so it cannot simply join.
class Jobs {
 public:
  explicit Jobs(Scheduler& scheduler) : group_(scheduler) {}

  /// `job` must not throw.
  template <class F>
  void go(TaskName name, F job) {
    ++running_;
    try {
      group_.go({.name = name}, [this, job = std::move(job)] {
        job();
        --running_;
      });
    } catch (...) {
      --running_;
      throw;
    }
  }

  void cancel() noexcept { group_.cancel(); }
  [[nodiscard]] bool ended() const noexcept { return running_.load() == 0; }

 private:
  std::atomic<int> running_{0};
  TaskGroup group_;
};

}  // namespace weft::server
