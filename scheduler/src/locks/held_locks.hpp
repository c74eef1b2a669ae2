// A task that waits while it holds a standard lock has to keep its thread. Otherwise the tasks that
// want the lock block every thread, and the holder never gets one back; and a lock that knows its
// owner by thread id would be held by the wrong one. So Weft interposes the C library's locks and
// counts those that the running task holds. The task is *pinned* while that count is above zero,
// which is why the count can live in its carrier.
#pragma once

#include "system/carrier.hpp"
#include "system/thread_context.hpp"

namespace weft::detail {

/// Calls `attempt`, which returns whether it took the lock. The monitor sees meanwhile that the
/// thread may only be waiting for one.
template <class Attempt>
[[gnu::always_inline]] inline void count_attempt(Attempt attempt) {
  Carrier* carrier = thread_context.carrier;
  if (!carrier) return static_cast<void>(attempt());
  // Relaxed: the monitor takes it as a hint.
  const std::uint32_t before = carrier->lock_attempts.load(std::memory_order_relaxed);
  carrier->lock_attempts.store(before + 1, std::memory_order_relaxed);
  if (attempt()) carrier->held_locks = carrier->held_locks + 1;
  carrier->lock_attempts.store(before + 2, std::memory_order_relaxed);
}

[[gnu::always_inline]] inline void count_lock() noexcept {
  if (Carrier* carrier = thread_context.carrier) carrier->held_locks = carrier->held_locks + 1;
}

[[gnu::always_inline]] inline void count_unlock() noexcept {
  // Some programs unlock what another thread has locked.
  Carrier* carrier = thread_context.carrier;
  if (carrier && carrier->held_locks > 0) carrier->held_locks = carrier->held_locks - 1;
}

struct CountedAsLock {
  [[gnu::always_inline]] CountedAsLock() noexcept { count_lock(); }
  CountedAsLock(const CountedAsLock&) = delete;
  CountedAsLock& operator=(const CountedAsLock&) = delete;
  [[gnu::always_inline]] ~CountedAsLock() { count_unlock(); }
};

}  // namespace weft::detail
