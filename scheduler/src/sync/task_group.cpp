#include "weft/scheduler/task_group.hpp"

#include "core/runtime.hpp"
#include "core/task_life.hpp"
#include "core/task_tree.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/detail/describe.hpp"
#include "weft/scheduler/detail/hosting.hpp"
#include "weft/scheduler/run.hpp"

namespace weft {
namespace {

using detail::Task;

bool is_cancellation(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const Cancelled&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

TaskGroup::TaskGroup() {
  Task& owner = detail::require_task("weft::TaskGroup");
  runtime_ = owner.runtime;
  attach_to(owner);
}

TaskGroup::TaskGroup(Scheduler& scheduler) : runtime_(scheduler.runtime_.get()) {
  if (Task* owner = detail::current_task()) attach_to(*owner);
}

TaskGroup::~TaskGroup() {
  if (std::uncaught_exceptions() > exceptions_at_start_) cancel();
  const std::exception_ptr error = join();
  detach();
  if (error && !is_cancellation(error)) {
    runtime_->log(Severity::error, "a task group was destroyed without a call of wait(), after " +
                                       detail::describe(error, detail::NameType::yes));
  }
}

void TaskGroup::attach_to(Task& owner) noexcept {
  deadline_ = owner.deadline;
  shielded_ = owner.shields > 0 || owner.outlasts_stop;
  if (owner.shields > 0) return;
  owner_.store(&owner, std::memory_order_relaxed);  // The lock below publishes it.
  owner.made_groups = true;
  const std::scoped_lock lock(owner.groups_lock);
  owner.groups.push_front(*this);
  cancelling_ = owner.cancelled;
  if (cancelling_) cancelled_owner_ = &owner;
}

void TaskGroup::detach() noexcept {
  Task* owner = owner_;
  // Only another task can race with the owner's end; see TaskTree::disown_groups.
  if (owner != detail::current_task()) owner = owner_.exchange(nullptr);
  if (!owner) return;
  const std::scoped_lock lock(owner->groups_lock);
  owner->groups.erase(owner->groups.iterator_to(*this));
}

void TaskGroup::adopt(Task& child) noexcept {
  const Task* starter = detail::current_task();
  child.deadline = starter && starter == owner_ ? starter->deadline : deadline_;
  child.serves_request = child.is_child && starter->serves_request;
  if (child.serves_request && starter->meter && starter->meter->children_left > 0) [[unlikely]] {
    const unsigned left = --starter->meter->children_left;
    child.meter = new (std::nothrow) detail::Meter{.children_left = left / 2};
  }
  child.outlasts_stop = shielded_;
  child.group = this;
  const std::scoped_lock lock(lock_);
  children_.push_back(child);
  if (cancelling_) child.cancelled = true;
}

void TaskGroup::child_ended(Task& child, std::exception_ptr&& error) noexcept {
  const bool cut_short = error && is_cancellation(error);
  detail::Wakeups wakeups;
  const std::scoped_lock lock(lock_);
  children_.erase(children_.iterator_to(child));
  if (error && !error_ && !(cut_short && cancel_requested_)) {
    error_ = std::move(error);
    if (!cut_short && !kept_for_error_) kept_for_error_ = runtime_->shared_from_this();
    cancel_children();
  }
  if (children_.empty()) joiners_.claim_all(wakeups);
}

// Needs `lock_`, which also keeps the children from ending.
void TaskGroup::cancel_children() noexcept {
  if (std::exchange(cancelling_, true)) return;
  for (Task& child : children_) detail::TaskTree::cancel(child);
}

void TaskGroup::cancel() noexcept {
  const std::scoped_lock lock(lock_);
  cancel_requested_ = true;
  cancel_children();
}

std::exception_ptr TaskGroup::join() noexcept {
  std::unique_lock lock(lock_);
  // A joiner that is itself cancelled passes that on, and then waits for the children regardless.
  for (auto cancellable = detail::Cancellable::yes; !children_.empty();) {
    detail::Waiter joiner;
    joiners_.push_back(joiner);
    const detail::Outcome outcome = joiners_.wait(joiner, lock, "task group", cancellable);
    lock.lock();
    if (outcome == detail::Outcome::woken) continue;
    cancellable = detail::Cancellable::no;
    cancel_children();
  }
  cancelling_ = cancelled_owner_ != nullptr;
  cancel_requested_ = false;
  return std::exchange(error_, nullptr);
}

void TaskGroup::wait() {
  checkpoint();
  const std::exception_ptr error = join();
  if (!error) return;
  if (is_cancellation(error))
    this_task::throw_if_cancelled();  // The caller's reason, if it has one.
  std::rethrow_exception(error);
}

}  // namespace weft
