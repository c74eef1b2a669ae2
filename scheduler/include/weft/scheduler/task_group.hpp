// Tasks that end before the scope that started them does.
#pragma once

#include <exception>
#include <memory>
#include <utility>

#include "weft/scheduler/detail/intrusive_list.hpp"
#include "weft/scheduler/detail/ranked_lock.hpp"
#include "weft/scheduler/detail/wait.hpp"
#include "weft/scheduler/task.hpp"

namespace weft {

namespace detail {
struct TaskTree;
/// What a task's list of groups holds, since the list could not see through a private base.
struct GroupLink : ListHook {};
}  // namespace detail
class Scheduler;

/// Children inherit the deadline and the cancellation of the task that made the group. The first
/// exception that leaves a child cancels the others. Any task or thread may call any method.
class TaskGroup : private detail::GroupLink {
 public:
  /// On the calling task's scheduler. Throws `std::logic_error` on a plain thread.
  TaskGroup();
  /// On `scheduler`, which must outlive the group. This works from a plain thread too.
  explicit TaskGroup(Scheduler& scheduler);
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;

  /// Joins the children, and cancels them first if the stack is unwinding. It logs an exception
  /// that `wait` has not reported.
  ~TaskGroup();

  /// Never suspends the caller. Throws `std::system_error` while no stack can be had.
  template <class F>
  void go(const TaskOptions& options, F&& function) {
    detail::NewTask child(runtime_, options);
    if (!options.internal) child.inherit_locals();  // Those serve other requests too.
    child.body().assign(std::forward<F>(function));
    adopt(child.task());
    child.start();
  }

  template <class F>
  void go(F&& function) {
    go(TaskOptions{}, std::forward<F>(function));
  }

  /// Joins the children and rethrows the first exception. That is `Cancelled` if a child was cut
  /// short, unless `cancel` asked for it. The group can then be used again.
  void wait();

  /// Cancels the children, and those that start before `wait` returns.
  void cancel() noexcept;

 private:
  friend struct detail::TaskTree;

  void attach_to(detail::Task& owner) noexcept;
  void detach() noexcept;
  void adopt(detail::Task& child) noexcept;
  void child_ended(detail::Task& child, std::exception_ptr&& error) noexcept;
  void cancel_children() noexcept;
  std::exception_ptr join() noexcept;

  // Fixed at construction.
  detail::Runtime* runtime_ = nullptr;
  TimePoint deadline_ = never;
  bool shielded_ = false;
  int exceptions_at_start_ = std::uncaught_exceptions();

  std::atomic<detail::Task*> owner_{nullptr};  // Null if there is no cancellation to inherit.

  detail::RankedLock<detail::LockRank::task_tree> lock_;  // Guards the rest.
  bool cancelling_ = false;
  bool cancel_requested_ = false;
  detail::Task* cancelled_owner_ = nullptr;  // Set once the owner has been cancelled.
  detail::IntrusiveList<detail::Task> children_;
  detail::WaitQueue joiners_;
  std::exception_ptr error_;
  std::shared_ptr<detail::Runtime> kept_for_error_;  // A handle may outlive its scheduler.
};

}  // namespace weft
