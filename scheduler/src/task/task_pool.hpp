#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "task/owned_counter.hpp"
#include "task/task.hpp"

namespace weft::detail {

/// The Task objects that one worker keeps at hand. It belongs to the thread, not to a processor,
/// so that making a task needs no claim.
struct TaskCache {
  Task* first = nullptr;
  unsigned size = 0;
  OwnedCounter created;
  OwnedCounter ended;
  const TaskCache* older = nullptr;  // Fixed once the pool knows of this cache.
};

/// Makes, recycles and counts the tasks of one scheduler.
class TaskPool {
 public:
  /// `runtime` is only written into each task.
  explicit TaskPool(Runtime* runtime);

  /// Has `cache` counted from now on. It must live as long as the pool is used.
  void add_cache(TaskCache& cache) noexcept;

  /// `cache` is the calling thread's, or null. The result is null if there is no memory.
  Task* create(const TaskOptions& options, TaskCache* cache) noexcept;
  void destroy(Task& task, TaskCache* cache) noexcept;
  void flush(TaskCache& cache) noexcept;

  [[nodiscard]] std::uint64_t created() const noexcept;
  /// Zero only if there was a moment during the call with no task at all.
  [[nodiscard]] std::uint64_t alive() const noexcept;

  /// Visits every Task object, in use or not. Only its atomics may be touched.
  void for_each(const std::function<void(Task&)>& visit);

  BlockPool& blocks() noexcept { return blocks_; }

 private:
  BlockPool blocks_;
  std::atomic<const TaskCache*> newest_cache_{nullptr};
  std::atomic<std::uint64_t> created_elsewhere_{0};  // By threads that are not workers.
  std::atomic<std::uint64_t> ended_elsewhere_{0};
};

}  // namespace weft::detail
