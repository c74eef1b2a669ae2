// A blocking call that ends at the task's deadline or cancellation.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <utility>

#include "weft/scheduler/blocking.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/semaphore.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft {
namespace detail {

/// A child task, which learns of the deadline and the cancellation that its blocked parent cannot.
class Interrupter {
 public:
  explicit Interrupter(std::function<void()> interrupt) noexcept
      : interrupt_(std::move(interrupt)) {}
  /// Waits for an interrupt that is under way, which could otherwise hit the next call.
  ~Interrupter() { finished_.release(); }

  void start();
  [[nodiscard]] bool has_interrupted() const noexcept { return interrupted_; }

 private:
  void watch();

  const std::function<void()> interrupt_;
  std::atomic<bool> interrupted_{false};
  Semaphore finished_{0};
  std::optional<TaskGroup> watcher_;  // Last, so that it is joined first.
};

}  // namespace detail

/// As `blocking(work)`, and if the task is cancelled or reaches its deadline meanwhile, a plain
/// thread calls `interrupt`, which should make `work` return. It may block. It is called again each
/// second, since it may have come too early, but never after this function has returned.
///
/// What `work` returns is never dropped, as it may have succeeded all the same. What it throws
/// after an interrupt becomes `Cancelled`. A task that is cancelled already does not start it.
template <class Work, class Interrupt>
decltype(auto) blocking(Work&& work, Interrupt&& interrupt) {
  detail::Interrupter interrupter([&interrupt] { static_cast<void>(interrupt()); });
  const Pin pin;  // First, so that nothing is interrupted while the task waits for a thread.
  interrupter.start();
  try {
    return blocking(std::forward<Work>(work));
  } catch (...) {
    if (interrupter.has_interrupted()) this_task::throw_if_cancelled();
    throw;
  }
}

}  // namespace weft
