// A lock that parks the task instead of its thread.
#pragma once

#include <cstdint>

#include "weft/scheduler/detail/wait.hpp"

namespace weft {

/// Fits `std::scoped_lock` and its kin, may be held across a wait, and works from a plain thread.
///
/// A running task may overtake those that wait, which saves switches. A waiter that has been
/// overtaken for a millisecond is handed the lock directly, so none starves.
class Mutex {
 public:
  Mutex() = default;
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;

  /// Ignores cancellation.
  void lock() noexcept;
  bool try_lock() noexcept;
  void unlock() noexcept;

  /// How many calls of `lock` have had to wait.
  [[nodiscard]] std::uint64_t contentions() const noexcept;

 private:
  mutable detail::SpinLock guard_;  // Guards the rest.
  bool locked_ = false;
  bool waking_ = false;  // A waiter is on its way to try again, so unlock() wakes no other.
  detail::WaitQueue waiters_;
  std::uint64_t contentions_ = 0;
};

}  // namespace weft
