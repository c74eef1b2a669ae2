#pragma once

#include <array>
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "core/dispatcher.hpp"
#include "debug/debugger_view.hpp"
#include "debug/tracer.hpp"
#include "monitor/monitor.hpp"
#include "system/cgroup.hpp"
#include "weft/scheduler/options.hpp"
#include "weft/scheduler/semaphore.hpp"

namespace weft::detail {

/// Everything that one Scheduler consists of. Nothing of it is global.
class Runtime : public std::enable_shared_from_this<Runtime> {
 public:
  explicit Runtime(Options options);

  void start();
  /// Cancels and joins the tasks, then ends the threads.
  void stop() noexcept;
  [[nodiscard]] bool stopping() const noexcept { return stopping_.load(); }

  [[nodiscard]] const Options& options() const noexcept { return options_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  void log(Severity severity, std::string_view message) const noexcept;
  [[nodiscard]] SchedulerStats stats();

  // Processors.

  /// The first `procs()` are in use, and the rest are retired.
  [[nodiscard]] std::span<Processor* const> processors() const noexcept {
    return {processors_.data(), processor_count_.load()};
  }
  [[nodiscard]] unsigned procs() const noexcept { return procs_.load(); }
  void set_procs(unsigned procs);
  /// Follows the affinity and `quota`, if the number is left to them.
  void follow_machine(std::optional<double> quota) noexcept;
  [[nodiscard]] bool follows_machine() const noexcept { return follows_machine_.load(); }
  Processor& next_in_turn() noexcept { return *processors_[placements_++ % procs()]; }

  // Runnable tasks.

  /// The normal one is Go's global queue. High and low tasks never enter a processor's own queue.
  SharedQueue& queue(Priority priority) noexcept {
    return queues_[static_cast<std::size_t>(priority)];
  }
  /// Normal tasks that used up their slice, while the monitor puts others first.
  SharedQueue& spent_queue() noexcept { return spent_; }
  /// From any thread. Never suspends the caller.
  void make_runnable(Task& task) noexcept;
  /// Puts `ready` on the shared queues, for a caller that keeps the runtime alive.
  void share(TaskList& ready) noexcept;
  [[nodiscard]] bool has_shared_work() const noexcept { return shared_length() > 0; }
  /// Whether an idle processor would find something to do.
  [[nodiscard]] bool has_waiting_work() const noexcept;
  [[nodiscard]] std::size_t runnable() const noexcept;
  /// Whether enough work waits for `blocked` to give it another thread without delay.
  [[nodiscard]] bool worth_a_thread_now(const Processor& blocked) noexcept;

  /// For a task that is about to keep its thread. Throws `Cancelled`.
  void take_thread_permit();

  // Tasks that were accepted just before the stacks ran out. They start as stacks come free.

  [[nodiscard]] bool out_of_stacks() const noexcept { return !stackless_.empty(); }
  void wait_for_stack(Task& task) noexcept;
  void retry_stackless() noexcept;

 private:
  [[nodiscard]] std::size_t shared_length() const noexcept {
    return queues_[0].size() + queues_[1].size() + queues_[2].size() + spent_.size();
  }
  void resize(unsigned procs);
  void await_last_task() noexcept;

  const std::string name_;
  const Options options_;
  std::atomic<bool> stopping_{false};
  std::atomic<bool> follows_machine_{false};
  std::atomic<bool> reported_no_stacks_{false};
  std::atomic<unsigned> procs_{0};
  std::atomic<unsigned> processor_count_{0};
  std::array<Processor*, max_procs> processors_{};  // An entry is set before it is counted.
  std::array<SharedQueue, 3> queues_;
  SharedQueue spent_;
  SharedQueue stackless_;
  std::atomic<unsigned> placements_{0};
  std::atomic<std::uint64_t> permit_waits_{0};
  std::atomic<unsigned> visitors_{0};  // Other threads that are in the middle of make_runnable.

 public:
  const Cgroups cpu_cgroups{"cpu"};
  Tracer tracer;
  StackPool stacks;
  TaskPool tasks;
  Dispatcher dispatcher;
  Monitor monitor;
  /// One for each thread that pinned and blocking tasks may have, which is all but the processors'.
  Semaphore thread_permits{0};
  struct {
    std::atomic<std::uint64_t> declared{0}, undeclared{0}, time_slice{0};
  } handoffs;
  /// Plain threads that do nothing but wait for this scheduler's tasks to end.
  std::atomic<unsigned> awaiting_threads{0};
  /// Whether any thread has been confined to some CPUs, which the threads that it starts inherit.
  std::atomic<bool> has_confined{false};

 private:
  DebuggerView debugger_view_{*this};
  std::mutex resizing_;  // Guards the rest.
  std::ptrdiff_t permits_issued_ = 0;
  std::vector<std::unique_ptr<Processor>> owned_processors_;
};

/// Call it on each task that becomes runnable. It starts the clock on one in 32.
inline void note_runnable(Task& task) noexcept {
  if (++task.wakeups % 32 == 0) [[unlikely]]
    task.timed_since = Clock::now();
}

/// The exception's type and message, for a log line.
std::string describe(const std::exception_ptr& error);

}  // namespace weft::detail
