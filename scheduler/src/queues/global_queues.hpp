#pragma once

#include <array>

#include "queues/shared_queue.hpp"

namespace weft::detail {

/// The runnable tasks that are in no processor's own queue.
class GlobalQueues {
 public:
  /// The normal one is Go's global queue. High and low tasks never enter a processor's own queue.
  SharedQueue& of(Priority priority) noexcept {
    return by_priority_[static_cast<std::size_t>(priority)];
  }
  /// Normal tasks that used up their slice, while the monitor puts others first.
  SharedQueue& preempted() noexcept { return preempted_; }

  void push(Task& task) noexcept { of(task.priority).push(task); }

  [[nodiscard]] std::size_t size() const noexcept {
    return by_priority_[0].size() + by_priority_[1].size() + by_priority_[2].size() +
           preempted_.size();
  }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

 private:
  std::array<SharedQueue, 3> by_priority_;
  SharedQueue preempted_;
};

}  // namespace weft::detail
