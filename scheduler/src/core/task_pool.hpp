#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "core/task.hpp"

namespace weft::detail {

/// A count that one thread raises and any thread reads.
class OwnedCounter {
 public:
  // Release pairs with read(), so that what led to the count is seen with it.
  void add(std::uint64_t amount = 1) noexcept {
    value_.store(value_.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }
  [[nodiscard]] std::uint64_t read() const noexcept {
    return value_.load(std::memory_order_acquire);
  }

 private:
  std::atomic<std::uint64_t> value_{0};
};

/// The Task objects that one worker keeps at hand. It belongs to the thread, not to a processor,
/// so that making a task needs no claim.
struct TaskCache {
  Task* first = nullptr;
  unsigned size = 0;
  OwnedCounter created;
  OwnedCounter ended;
};

/// Makes, recycles and counts the tasks of one scheduler.
class TaskPool {
 public:
  explicit TaskPool(Runtime& runtime);

  /// Null if there is no memory.
  Task* create(const TaskOptions& options) noexcept;
  void destroy(Task& task) noexcept;
  void flush(TaskCache& cache) noexcept;

  [[nodiscard]] std::uint64_t created() const noexcept;
  /// Zero only if there was a moment during the call with no task at all.
  [[nodiscard]] std::uint64_t alive() const noexcept;

  /// Visits every Task object, in use or not. Only its atomics may be touched.
  void for_each(const std::function<void(Task&)>& visit);

  BlockPool& blocks() noexcept { return blocks_; }

 private:
  [[nodiscard]] TaskCache* local_cache() const noexcept;

  Runtime& runtime_;
  BlockPool blocks_;
  std::atomic<std::uint64_t> created_elsewhere_{0};  // By threads that are not workers.
  std::atomic<std::uint64_t> ended_elsewhere_{0};
};

}  // namespace weft::detail
