// Which thread has which processor, and how one is woken without a wake-up ever being lost.
//
// Waking a thread for every new task would waste it: most tasks are run a moment later by the
// processor that made them. Waking none would leave CPUs idle. So a producer wakes one only if no
// worker is *spinning*, that is, awake and looking for work. That is safe because of two orders:
//
//   producer                            worker going idle
//   1. queue the task                   1. list its processor as idle, stop counting as a spinner
//   2. if a processor is idle and       2. look at every queue again (recheck), and if there is
//      nobody spins, wake one              work, act as its producer
//
// All four steps are seq_cst, so at least one side sees the other's first step. A spinner that
// finds work rechecks too, since producers may have counted on it for more than one task.
//
// An idle processor that has sockets or timers keeps its worker, asleep in its epoll set. Input
// then wakes the very thread that will serve it. One shared epoll set, as in Go, would need a
// hand-over between threads for that, and all processors would contend for its lock.
#pragma once

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "core/processor.hpp"
#include "system/futex.hpp"

namespace weft::detail {

/// A worker and all older ones, as a range.
struct WorkerChain {
  [[nodiscard]] WorkerChain begin() const noexcept { return *this; }
  [[nodiscard]] static WorkerChain end() noexcept { return {}; }
  Worker* operator*() const noexcept { return newest; }
  void operator++() noexcept;
  bool operator==(const WorkerChain&) const = default;

  Worker* newest = nullptr;
};

class Dispatcher {
 public:
  /// A processor that is given to a worker, and whether the worker was counted as a spinner.
  struct Assignment {
    Processor* processor = nullptr;
    bool spinning = false;
  };

  explicit Dispatcher(Runtime& runtime) noexcept : runtime_(runtime) {}
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();

  // For producers.

  /// The producer's second step.
  void wake_for_work() noexcept {
    if (idle_count_.load() != 0 && spinning_.load() == 0) wake_spinner();
  }
  /// Makes an idle processor look at its timers and sockets, which have changed.
  void rouse(Processor& processor) noexcept;
  /// Finds another thread for a processor that the caller has claimed, or lets it be idle.
  void hand_off(Processor& processor) noexcept;

  // For workers.

  /// Counts the caller as a spinner, unless half as many spin as processors are busy.
  bool try_start_spinning() noexcept;
  void stop_spinning() noexcept { --spinning_; }
  /// The idle worker's second step. It also staffs processors that the thread cap left alone.
  void recheck() noexcept;

  /// Makes `processor` idle. True if `worker` has to sleep in its epoll set and then call
  /// `resume`; otherwise the worker is listed as idle too.
  bool rest(Worker& worker, Processor& processor, TimePoint now) noexcept;
  /// Returns whether the worker was woken as a spinner.
  bool resume(Processor& processor, TimePoint now) noexcept;

  /// Lists a worker that has lost its processor as idle.
  void enlist(Worker& worker) noexcept;
  /// Sleeps as an idle worker. With no processor in the result, the worker has to `leave`.
  Assignment await_assignment(Worker& worker) noexcept;
  /// The last that a thread does.
  void leave(Worker& worker) noexcept;

  // For the runtime and the monitor.

  void set_retired(Processor& processor, bool retired) noexcept;
  /// Ends every thread. No task may be left.
  void stop() noexcept;

  [[nodiscard]] unsigned busy() const noexcept { return busy_count_.load(); }
  [[nodiscard]] unsigned spinning() const noexcept { return spinning_.load(); }
  /// Whether a processor needs a thread and could not be given one.
  [[nodiscard]] bool short_of_threads() const noexcept { return short_of_threads_.load(); }
  [[nodiscard]] bool has_idle_worker() noexcept;
  /// The number of threads, unless one of them has work.
  [[nodiscard]] std::optional<unsigned> threads_if_all_idle() noexcept;
  /// Every Worker object ever made.
  [[nodiscard]] WorkerChain workers() const noexcept { return {newest_worker_.load()}; }
  /// The time that processors were not idle, summed.
  [[nodiscard]] Duration busy_time() noexcept;
  void fill(SchedulerStats& stats) noexcept;

 private:
  friend struct DebuggerView;
  using Lock = std::unique_lock<RankedLock<LockRank::idle_processors>>;

  void wake_spinner() noexcept;
  void staff_neglected() noexcept;
  Processor* cheapest_to_wake() noexcept;
  bool wake(Assignment assignment, Lock& lock) noexcept;
  bool find_worker(Assignment assignment, Lock& lock) noexcept;
  bool start_thread(Assignment assignment, Lock& lock) noexcept;
  Worker* spare_worker(Lock& lock) noexcept;
  void list_idle(Worker& worker) noexcept;
  void mark_idle(Processor& processor, TimePoint now) noexcept;
  void mark_busy(Processor& processor, TimePoint now) noexcept;

  Runtime& runtime_;

  // Read on every wake-up, and written only when a thread starts or stops having work.
  alignas(64) std::atomic<unsigned> idle_count_{0};  // The length of `idle_processors_`.
  std::atomic<unsigned> spinning_{0};
  std::atomic<unsigned> busy_count_{0};
  std::atomic<bool> short_of_threads_{false};
  std::atomic<Worker*> newest_worker_{nullptr};

  alignas(64) RankedLock<LockRank::idle_processors> lock_;  // Guards the rest.
  List<Processor> idle_processors_;  // Most recent first; retired ones are left out.
  List<Worker> idle_workers_;        // Most recent first, so that the surplus times out.
  List<Worker> spare_workers_;       // Objects whose thread has exited.
  unsigned threads_ = 0;
  unsigned idle_threads_ = 0;     // Idle workers, and those asleep in an epoll set.
  unsigned leaving_threads_ = 0;  // No longer in `threads_`, but not yet in `last_to_leave_`.
  bool stopping_ = false;
  std::optional<pthread_t> last_to_leave_;  // Each thread joins the one that left before it.
  Signal thread_left_;
  std::uint64_t threads_created_ = 0;
  std::uint64_t threads_retired_ = 0;
  std::uint64_t thread_limit_hits_ = 0;
  Duration busy_time_{};
};

}  // namespace weft::detail
