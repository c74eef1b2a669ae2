#include "weft/scheduler/detail/spin_lock.hpp"

#include <thread>

#include "system/futex.hpp"
#include "weft/scheduler/errno.hpp"

namespace weft::detail {

// The holder may have been descheduled, so after a short spin give it the CPU. Sleeping comes last,
// since the monitor would take it for a blocked task.
void SpinLock::lock_contended() noexcept {
  const int saved_errno = errno;
  // Relaxed: the exchange that follows is what acquires.
  for (unsigned attempt = 0;
       held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
       ++attempt) {
    if (attempt < 100) {
      spin_pause();
    } else if (attempt < 10'000) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
  errno = saved_errno;
}

}  // namespace weft::detail
