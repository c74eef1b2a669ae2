// A count of permits, for bounding how many tasks do something at once.
#pragma once

#include <cstddef>

#include "weft/scheduler/detail/wait.hpp"

namespace weft {

/// Permits go to waiters in the order in which they came. Works from a plain thread too.
class Semaphore {
 public:
  explicit Semaphore(std::ptrdiff_t permits) noexcept : permits_(permits) {}
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { waiters_.await_leavers(guard_); }

  /// Throws `Cancelled`, since the wait for a permit has no bound.
  void acquire() { try_acquire_until(never); }
  bool try_acquire() noexcept;
  /// False if the time runs out. Throws `Cancelled`.
  bool try_acquire_until(TimePoint timeout);
  template <class Rep, class Period>
  bool try_acquire_for(std::chrono::duration<Rep, Period> timeout) {
    return try_acquire_until(after(timeout));
  }

  /// A negative `count` takes permits out of use, even those that are held now.
  void release(std::ptrdiff_t count = 1) noexcept;

  /// For `std::scoped_lock`. As with any lock, `lock` ignores cancellation.
  void lock() noexcept { take(detail::Cancellable::no, never); }
  bool try_lock() noexcept { return try_acquire(); }
  void unlock() noexcept { release(); }

 private:
  detail::Outcome take(detail::Cancellable cancellable, TimePoint timeout) noexcept;

  detail::SpinLock guard_;  // Guards the rest.
  std::ptrdiff_t permits_;
  detail::WaitQueue waiters_;
};

}  // namespace weft
