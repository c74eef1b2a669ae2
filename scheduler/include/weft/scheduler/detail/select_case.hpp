#pragma once

#include <cstddef>
#include <span>

#include "weft/scheduler/detail/wait.hpp"

namespace weft::detail {

/// A waiter to whom its waker passes something.
struct ChannelWaiter : Waiter {
  enum class Result {
    retry,    // Nothing has happened for it, as when moving the value threw.
    done,     // The value has moved, or a receiver found the channel closed.
    refused,  // A sender found the channel closed.
  };

  void* value = nullptr;  // A sender's T, or a receiver's std::optional<T>.
  Result result = Result::retry;
};

/// One of the things that a `select` waits for.
class SelectCase {
 public:
  SelectCase(const SelectCase&) = delete;
  SelectCase& operator=(const SelectCase&) = delete;

  /// Does it if that takes no wait. Called under `lock`, as is `due`.
  virtual bool attempt(Wakeups& wakeups) = 0;
  /// When time alone would make `attempt` succeed.
  [[nodiscard]] virtual TimePoint due() const noexcept { return never; }

  SpinLock* const lock;  // These two are null for a timeout.
  WaitQueue* const queue;
  ChannelWaiter waiter;

 protected:
  SelectCase(SpinLock* guard, WaitQueue* waiters) noexcept : lock(guard), queue(waiters) {}
  ~SelectCase() = default;
};

/// Waits until one of `cases` has happened, and returns it. It reorders `cases`.
SelectCase& wait_for_one(std::span<SelectCase*> cases, const char* reason);

}  // namespace weft::detail
