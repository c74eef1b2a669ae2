#pragma once

#include "queues/task_list.hpp"

namespace weft::detail {

/// What a poller needs from the scheduler above it. Any thread may make these calls.
class PollOwner {
 public:
  /// Whether readiness may still start tasks.
  [[nodiscard]] virtual bool admits_tasks() const noexcept = 0;
  /// Null if there is no memory.
  virtual Task* create_connection_task() noexcept = 0;
  virtual void cancel(Task& task) noexcept = 0;
  /// Appends a woken task to `ready`, or queues it on its own scheduler if that is another.
  virtual void route_woken(Task& task, TaskList& ready) noexcept = 0;
  /// The poller has gained its first file, or lost its last.
  virtual void on_watching_changed() noexcept = 0;

 protected:
  ~PollOwner() = default;
};

}  // namespace weft::detail
