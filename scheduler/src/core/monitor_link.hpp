#pragma once

#include <atomic>

#include "queues/priority_turns.hpp"
#include "system/futex.hpp"

namespace weft::detail {

/// All that the rest of the scheduler knows of the monitor: how to wake it, and what it publishes.
struct MonitorLink {
  /// Call it after making a processor busy; the monitor parks and then looks for one.
  void unpark() noexcept {
    if (parked.load() && parked.exchange(false)) signal.raise();
  }
  /// Asks for a look right away, since a task has said that it is going to block.
  void hurry() noexcept {
    if (may_hurry.load() && may_hurry.exchange(false)) signal.raise();
  }
  [[nodiscard]] Duration low_priority_patience() const noexcept {
    return PriorityTurns::usual_low_patience * (memory_pressure.load() ? 10 : 1);
  }

  Signal signal;
  std::atomic<bool> parked{false};
  std::atomic<bool> may_hurry{false};
  /// There was no memory for a Task object, and workers may have free ones in their caches.
  std::atomic<bool> out_of_task_objects{false};
  /// A task that waits while it holds a standard lock leaves its name here. It cannot log that
  /// itself, since the log may need the same lock.
  std::atomic<const char*> waits_under_lock{nullptr};

  // The adaptive rules. The monitor writes them only when they change, since workers read them.
  alignas(64) std::atomic<bool> io_first{false};
  std::atomic<bool> memory_pressure{false};
  std::atomic<unsigned> slice_factor{1};

  // Its figures, on a line that workers do not read.
  alignas(64) std::atomic<double> runnable_task_seconds{0};
  std::atomic<Duration> stalled_for{};
};

}  // namespace weft::detail
