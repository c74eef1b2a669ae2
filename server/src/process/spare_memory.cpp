#include "process/spare_memory.hpp"

#include <malloc.h>

#include <utility>

#include "weft/net/spare_buffers.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::server {

void return_spare_memory(const Scheduler& serving) noexcept {
  constexpr std::chrono::seconds period(5);
  constexpr double quiet_seconds = 0.05 * period.count();
  double busy_before = 0;
  for (bool trim_is_due = false;;) {
    try {
      sleep_for(period);
      trim_is_due = net::free_spare_buffers() || trim_is_due;
      const double busy = serving.stats().busy_seconds;
      // A trim holds up other threads' allocations, for long if the heap is large.
      const bool quiet = busy - std::exchange(busy_before, busy) < quiet_seconds;
      if (quiet && std::exchange(trim_is_due, false)) malloc_trim(0);
    } catch (const Cancelled&) {
      return;
    } catch (const std::bad_alloc&) {
      // The next period may have more luck.
    }
  }
}

}  // namespace weft::server
