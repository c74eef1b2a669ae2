#pragma once

#include <atomic>

#include "queues/ring.hpp"
#include "queues/shared_queue.hpp"

namespace weft::detail {

inline constexpr std::uint32_t ring_capacity = 256;

/// What other threads may do with a processor's runnable tasks.
class StealableQueue {
 public:
  using Batch = RingFront<Task, ring_capacity>::Half;

  [[nodiscard]] std::size_t size() const noexcept { return ring_size() + (peek_next() ? 1 : 0); }
  [[nodiscard]] std::size_t ring_size() const noexcept { return ring_.size(); }
  [[nodiscard]] Task* peek_next() const noexcept { return next_.load(); }

  std::span<Task*> steal_half(Batch& batch) noexcept { return ring_.take_half(batch); }
  /// False unless the slot is empty.
  bool offer_next(Task& task) noexcept {
    Task* none = nullptr;
    return !peek_next() && next_.compare_exchange_strong(none, &task);
  }
  bool steal_next(Task* seen) noexcept { return next_.compare_exchange_strong(seen, nullptr); }

 protected:
  /// Go's runnext: the task that the running one woke last. It runs next, while what the two share
  /// is still in the cache.
  std::atomic<Task*> next_{nullptr};
  Ring<Task, ring_capacity> ring_;
};

/// The same queue, for the thread that has claimed the processor.
class LocalQueue : public StealableQueue {
 public:
  explicit LocalQueue(SharedQueue& overflow) noexcept : overflow_(overflow) {}

  void push_next(Task& task) noexcept {
    if (Task* displaced = next_.exchange(&task)) push_back(*displaced);
  }

  void push_back(Task& task) noexcept {
    while (!ring_.push(task)) [[unlikely]]
      spill_half();
  }

  /// False if the ring is full.
  bool try_push_back(Task& task) noexcept { return ring_.push(task); }

  Task* pop_next() noexcept { return peek_next() ? next_.exchange(nullptr) : nullptr; }
  Task* pop_front() noexcept { return ring_.pop(); }

  void spill_all() noexcept {
    TaskList all;
    if (Task* task = pop_next()) all.push(*task);
    while (Task* task = pop_front()) all.push(*task);
    overflow_.push(all);
  }

 private:
  // Not inlined, so that its array stays off the stacks of tasks that never get here.
  [[gnu::noinline]] void spill_half() noexcept {
    Batch older;
    TaskList spilled;
    for (Task* task : ring_.take_half(older)) spilled.push(*task);
    overflow_.push(spilled);
  }

  SharedQueue& overflow_;
};

}  // namespace weft::detail
