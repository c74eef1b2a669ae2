#pragma once

#include <atomic>
#include <cstdint>

#include "weft/scheduler/time.hpp"

namespace weft::detail {

/// Sleeps while `word` holds `expected`, and may return early. False if `until` has come.
bool futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, TimePoint until) noexcept;

/// Uses only the address, so the word may already be gone.
void futex_wake(std::atomic<std::uint32_t>* word) noexcept;

/// A wake-up for one thread, which is kept if it comes before the wait.
class Signal {
 public:
  void raise() noexcept {
    if (raised_.exchange(1) == 0) futex_wake(&raised_);
  }

  /// False if `until` comes first.
  bool wait(TimePoint until) noexcept {
    while (raised_.exchange(0) == 0) {
      if (!futex_wait(raised_, 0, until)) return false;
    }
    return true;
  }

 private:
  std::atomic<std::uint32_t> raised_{0};
};

inline void spin_pause() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Makes a seq_cst read-modify-write just before it a full fence. On x86 that is one already.
inline void fence_after_atomic() noexcept {
#if defined(__x86_64__)
  std::atomic_signal_fence(std::memory_order_seq_cst);
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

inline void spin_for(Duration time) noexcept {
  for (const TimePoint until = Clock::now() + time; Clock::now() < until;) spin_pause();
}

inline timespec to_timespec(TimePoint time) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
  return {seconds.count(), (time.time_since_epoch() - seconds).count()};
}

}  // namespace weft::detail
