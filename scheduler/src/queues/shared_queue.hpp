#pragma once

#include <atomic>
#include <mutex>

#include "queues/task_list.hpp"
#include "weft/scheduler/detail/ranked_lock.hpp"

namespace weft::detail {

/// A queue that all processors share. Seeing that it is empty takes no lock.
class alignas(64) SharedQueue {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_.load(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  void push(Task& task) noexcept {
    TaskList one;
    one.push(task);
    push(one);
  }

  /// Empties `tasks`. The seq_cst store is the producer's fence (see Dispatcher).
  void push(TaskList& tasks) noexcept {
    if (tasks.empty()) return;
    const std::scoped_lock lock(lock_);
    tasks_.append(tasks);
    size_.store(tasks_.size());
  }

  Task* pop() noexcept { return pop(1).pop(); }

  TaskList pop(std::size_t most) noexcept {
    TaskList taken;
    if (empty()) return taken;
    const std::scoped_lock lock(lock_);
    while (taken.size() < most && !tasks_.empty()) taken.push(*tasks_.pop());
    size_.store(tasks_.size());
    return taken;
  }

 private:
  std::atomic<std::size_t> size_{0};
  LeafLock lock_;
  TaskList tasks_;
};

}  // namespace weft::detail
