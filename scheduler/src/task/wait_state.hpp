// The word that settles the races of one wait. See weft/scheduler/detail/wait.hpp.
#pragma once

#include <atomic>
#include <cstdint>

#include "system/futex.hpp"
#include "weft/scheduler/detail/wait.hpp"

namespace weft::detail::wait_state {

inline constexpr std::uint32_t open = 1U << 0U;          // No source has claimed the wait yet.
inline constexpr std::uint32_t cancellable = 1U << 1U;   // A cancellation may claim it.
inline constexpr std::uint32_t on_thread = 1U << 2U;     // The waiter sleeps on this word.
inline constexpr std::uint32_t parked = 1U << 3U;        // The task is off its stack.
inline constexpr std::uint32_t released = 1U << 4U;      // The source is done with the waiter.
inline constexpr std::uint32_t ends_at_stop = 1U << 5U;  // The scheduler's end may claim it.
inline constexpr unsigned outcome_shift = 8;

inline Outcome outcome(std::uint32_t state) noexcept {
  return static_cast<Outcome>(state >> outcome_shift);
}

/// Returns the state that was claimed, or 0 if the wait is not open with every bit of `needed`.
inline std::uint32_t claim(std::atomic<std::uint32_t>& word, Outcome outcome,
                           std::uint32_t needed = open) noexcept {
  const std::uint32_t result = static_cast<std::uint32_t>(outcome) << outcome_shift;
  std::uint32_t state = word.load();
  while ((state & needed) == needed) {
    if (word.compare_exchange_weak(state, (state & ~open) | result)) return state;
  }
  return 0;
}

/// Lets the waiter go on. True if the caller has to queue the task. Of the source that releases
/// and the worker that parks, the second to arrive does that.
inline bool release(std::atomic<std::uint32_t>& word, std::uint32_t claimed_from) noexcept {
  if (claimed_from & parked) return true;  // The worker came first, and nothing else looks.
  const std::uint32_t before = word.fetch_add(released);
  if (claimed_from & on_thread) futex_wake(&word);
  return (before & parked) != 0;
}

/// For the worker, once it has left the task's stack. True if it has to queue the task.
inline bool park(std::atomic<std::uint32_t>& word) noexcept {
  // An add, because x86 has no single instruction for an or that returns the old value.
  return (word.fetch_add(parked) & released) != 0;
}

/// Takes a parked task's stack for a look at it. The task is then as if still on its way to park,
/// so a wake-up is put off until the borrower calls `park`. False if the task is not parked.
inline bool borrow(std::atomic<std::uint32_t>& word) noexcept {
  std::uint32_t state = word.load();
  return (state & open) && (state & parked) && word.compare_exchange_strong(state, state & ~parked);
}

}  // namespace weft::detail::wait_state
