#include "process/spare_memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "weft/metrics/standard.hpp"
#include "weft/net/spare_buffers.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::server {
namespace {

std::uint64_t resident_bytes() { return process_memory().value_or(ProcessMemory{}).resident; }

}  // namespace

// glibc keeps what is freed in the middle of its heap until it is trimmed. A trim holds up other
// threads' allocations, and what it returns has to be faulted in again. So it is only for a process
// that has grown, and has time to spare.
void return_spare_memory(const Scheduler& serving) noexcept {
  constexpr std::chrono::seconds period(5);
  constexpr std::uint64_t worth_a_trim = 4 << 20;
  constexpr int pause_for_each_trim = 1000;
  double busy_before = 0;
  std::uint64_t smallest = UINT64_MAX;
  for (TimePoint next_trim{};;) {
    try {
      smallest = std::min(smallest, resident_bytes());
      sleep_for(period);
      net::free_spare_buffers();
      const SchedulerStats stats = serving.stats();
      const double busy = stats.busy_seconds - std::exchange(busy_before, stats.busy_seconds);
      const TimePoint now = Clock::now();
      if (busy > 0.5 * period.count() * stats.procs || now < next_trim ||
          resident_bytes() < smallest + worth_a_trim)
        continue;
      malloc_trim(0);
      next_trim = now + std::min<Duration>((Clock::now() - now) * pause_for_each_trim, 4 * period);
    } catch (const Cancelled&) {
      return;
    } catch (const std::bad_alloc&) {
      // The next period may have more luck.
    }
  }
}

}  // namespace weft::server
