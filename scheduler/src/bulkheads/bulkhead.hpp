#pragma once

#include <array>

#include "bulkheads/share_policy.hpp"
#include "queues/task_list.hpp"
#include "weft/scheduler/detail/wait.hpp"

namespace weft::detail {

/// Runnable tasks that are held back until their bulkhead may take another thread. Those that have
/// got furthest come out first, since only they can hold what the blocked ones wait for.
class HeldTasks {
 public:
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  void push(Task& task, Claimant claimant) noexcept {
    const std::size_t rank = claimant == Claimant::started
                                 ? std::min<std::size_t>(task.progress, furthest)
                                 : furthest + (claimant == Claimant::awaited ? 1 : 2);
    ranks_[rank].push(task);
    ++size_;
  }

  /// These two need a task to be held.
  [[nodiscard]] Claimant first_claimant() const noexcept {
    const std::size_t rank = first_rank();
    if (rank <= furthest) return Claimant::started;
    return rank == furthest + 1 ? Claimant::awaited : Claimant::critical;
  }
  Task& pop() noexcept {
    --size_;
    return *ranks_[first_rank()].pop();
  }

 private:
  static constexpr std::size_t furthest = 7;

  [[nodiscard]] std::size_t first_rank() const noexcept {
    std::size_t rank = ranks_.size() - 1;
    while (ranks_[rank].empty()) --rank;
    return rank;
  }

  std::array<TaskList, furthest + 3> ranks_;
  std::size_t size_ = 0;
};

/// A task that waits in one of a bulkhead's queues.
struct ShareWaiter : Waiter {
  Task* task = nullptr;
  Claimant claimant = Claimant::new_request;
  TimePoint since{};
  TimePoint refused_at = never;
  bool refused = false;
};

/// The tasks of one route, which share a part of the threads and of the CPUs. It lives as long as
/// its scheduler. The list node is for those with a backlog.
struct Bulkhead : ListNode<Bulkhead> {
  enum class Kind : std::uint8_t {
    route,
    program,   ///< The program's tasks that serve no request.
    internal,  ///< Weft's own, which are never held back.
  };

  explicit Bulkhead(Kind its_kind) noexcept : kind(its_kind) {}

  [[nodiscard]] bool has_backlog() const noexcept {
    return request_count > 0 || !declared_calls.empty() || !held.empty() || !awaiting_turn.empty();
  }

  // Read for every request and every wake-up, and written only when they change. They decide
  // only whether to take the lock, and a stale one costs a moment's delay.
  const Kind kind;
  Relaxed<bool> screens_requests;
  Relaxed<bool> screens_wakeups;
  Relaxed<bool> wants_sample;  // Of the CPU time of its next request.
  Relaxed<Duration> cost;      // The average of those samples.

  // Under the bulkheads' lock.

  alignas(64) int threads = 0;  // Kept by its tasks, declared or not.
  int undeclared = 0;
  int promised = 0;  // Or reserved.
  int under_lock = 0;
  unsigned blocked_on_reserve = 0;
  TimePoint threads_changed_at{};

  unsigned blocking_share = 0;  // Of its latest requests, in 256ths.
  std::uint8_t blocks_at_progress = 0;

  unsigned turns = 0;
  Duration turn_length{};  // The average for a request, on the clock.
  TimePoint latest_turn_at{};

  WaitQueue requests;
  std::size_t request_count = 0;
  std::size_t uncounted_requests = 0;  // The newest of them, which are no hit of the limit so far.
  WaitQueue declared_calls;
  HeldTasks held;
  TaskList awaiting_turn;
};

}  // namespace weft::detail
