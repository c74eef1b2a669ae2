// A task whose result is wanted.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <variant>

#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft {

/// A `TaskGroup` of one that can be moved: the task inherits the deadline and the cancellation of
/// the one that started it, and the destructor joins it.
template <class T>
class [[nodiscard]] TaskHandle {
 public:
  /// Prefer `spawn`.
  template <class F>
  TaskHandle(const TaskOptions& options, F&& function) : state_(std::make_unique<State>()) {
    state_->group.go(options,
                     [&result = state_->result, call = std::forward<F>(function)]() mutable {
                       if constexpr (std::is_void_v<T>) {
                         call();
                         result.emplace();
                       } else {
                         result.emplace(call());
                       }
                     });
  }

  /// Waits, and returns what the task returned or throws what it threw. It works once.
  T join() {
    if (!state_ || std::exchange(state_->joined, true)) {
      throw std::logic_error("the task has been joined already");
    }
    state_->group.wait();
    if (!state_->result) throw Cancelled();
    if constexpr (!std::is_void_v<T>) return std::move(*state_->result);
  }

  /// Any task or thread may call it, also during `join`.
  void cancel() noexcept {
    if (state_) state_->group.cancel();
  }

 private:
  struct State {
    std::optional<std::conditional_t<std::is_void_v<T>, std::monostate, T>> result;
    bool joined = false;
    TaskGroup group;  // Last, so that the task ends before its result does.
  };

  std::unique_ptr<State> state_;
};

/// Starts `function` in a task. It throws as `go` does.
template <class F>
auto spawn(const TaskOptions& options, F&& function) {
  using Result = std::decay_t<std::invoke_result_t<std::decay_t<F>&>>;
  return TaskHandle<Result>(options, std::forward<F>(function));
}

template <class F>
auto spawn(F&& function) {
  return spawn(TaskOptions{}, std::forward<F>(function));
}

}  // namespace weft
