// Starting and stopping a scheduler.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/scheduler/inspection.hpp"
#include "weft/scheduler/options.hpp"
#include "weft/scheduler/stats.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft {

/// A set of processors and the threads that run them. A process may have several.
class Scheduler {
 public:
  /// Throws `std::invalid_argument` for an option out of range.
  explicit Scheduler(Options options = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  ~Scheduler();

  /// Closes admission, cancels every task, and joins them and the threads. From then on, starting a
  /// task from outside throws `std::system_error`. None of its own tasks may call it, and only one
  /// thread.
  void stop() noexcept;

  /// As `weft::go`, from any task or thread.
  template <class F>
  void go(const TaskOptions& options, F&& function) {
    detail::NewTask task(runtime_.get(), options);
    task.body().assign(std::forward<F>(function));
    task.start();
  }

  template <class F>
  void go(F&& function) {
    go(TaskOptions{}, std::forward<F>(function));
  }

  /// Calls `function` in a task, waits, and returns what it returns or throws what it throws.
  /// If every task comes to wait with nothing left to wake one, that is logged and ends the
  /// process.
  template <class F>
  auto run(F&& function) {
    using Result = std::decay_t<std::invoke_result_t<F&>>;
    if constexpr (std::is_void_v<Result>) {
      run_and_wait([&function] { function(); });
    } else {
      std::optional<Result> result;
      run([&] { result.emplace(function()); });
      return std::move(result).value();
    }
  }

  /// Changes how many tasks run at once; 0 follows the machine again. See `Options::procs`.
  void set_procs(unsigned procs);

  [[nodiscard]] SchedulerStats stats() const;

  /// Every task, even while the scheduler is stuck. It may block the calling thread for a while.
  [[nodiscard]] std::vector<TaskInfo> tasks() const;
  /// How many tasks belong to a request, or were started by one. It looks at every task.
  [[nodiscard]] std::size_t tasks_of_requests() const;
  /// Sleeps for `length`, and returns what the threads did. Empty if another trace is running.
  std::optional<Trace> trace(Duration length);

 private:
  friend class TaskGroup;
  struct Observers;

  void run_and_wait(const std::function<void()>& function);

  std::shared_ptr<detail::Runtime> runtime_;
  std::unique_ptr<Observers> observers_;
};

/// Starts a scheduler and returns what `first_task` returns, after cancelling and joining the tasks
/// that are left.
template <class F>
auto run(Options options, F&& first_task) {
  Scheduler scheduler(std::move(options));
  return scheduler.run(std::forward<F>(first_task));
}

template <class F>
auto run(F&& first_task) {
  return run(Options{}, std::forward<F>(first_task));
}

/// These act on the calling task's scheduler, and throw `std::logic_error` on a plain thread.
void set_procs(unsigned procs);
SchedulerStats scheduler_stats();

}  // namespace weft
