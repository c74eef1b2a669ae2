#include "process/spare_memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "weft/metrics/standard.hpp"
#include "weft/net/memory.hpp"
#include "weft/net/spare_buffers.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::server {
namespace {

using namespace std::chrono_literals;

constexpr Duration period = 5s;

std::int64_t resident_bytes() {
  return static_cast<std::int64_t>(process_memory().value_or(ProcessMemory{}).resident);
}

// Large buffers of many sizes and lifetimes fragment a heap to several times their sum. So while
// memory is tight each gets a mapping of its own, which costs page faults but is returned at once.
std::atomic<bool> maps_large_buffers{false};

void map_large_buffers() noexcept {
  if (maps_large_buffers || maps_large_buffers.exchange(true)) return;
  mallopt(M_MMAP_THRESHOLD, 128 << 10);
  mallopt(M_TRIM_THRESHOLD, 1 << 20);
}

// Having been given a threshold, glibc no longer raises it by itself.
void reuse_large_buffers() noexcept {
  if (!maps_large_buffers) return;
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  maps_large_buffers = false;
}

/// glibc keeps what is freed in the middle of a heap until it is trimmed. A trim holds up other
/// threads' allocations, and what it returns may have to be faulted in again.
class HeapTrimmer {
 public:
  /// For a server with time to spare.
  void trim_what_a_burst_has_left() {
    constexpr std::int64_t worth_it = 4 << 20;
    smallest_ = std::min(smallest_, resident_bytes());
    if (resident_bytes() > smallest_ + worth_it && Clock::now() >= rested_at_) trim();
  }

  /// Each thread has a heap of its own, so under load they could each grow to the whole budget.
  void trim_if_growing() {
    const net::MemoryBudget& budget = net::MemoryBudget::of_process();
    if (!budget.tight() && !maps_large_buffers) return;
    after_trim_ = std::min(after_trim_, resident_bytes());
    if (resident_bytes() > after_trim_ + std::max<std::int64_t>(budget.limit() / 8, 16 << 20))
      trim();
  }

 private:
  void trim() {
    const TimePoint start = Clock::now();
    malloc_trim(0);
    rested_at_ = start + std::min<Duration>((Clock::now() - start) * 1000, 4 * period);
    after_trim_ = resident_bytes();
  }

  std::int64_t smallest_ = resident_bytes();
  std::int64_t after_trim_ = smallest_;
  TimePoint rested_at_{};
};

}  // namespace

void return_spare_memory(const Scheduler& serving) noexcept {
  net::MemoryBudget& budget = net::MemoryBudget::of_process();
  budget.on_pressure(map_large_buffers);
  HeapTrimmer heap;
  for (double busy_before = 0;;) {
    try {
      for (const TimePoint end = after(period); Clock::now() < end; heap.trim_if_growing())
        sleep_for(maps_large_buffers ? 100ms : 500ms);
      if (!budget.tight()) reuse_large_buffers();
      net::free_spare_buffers();
      const SchedulerStats stats = serving.stats();
      const std::chrono::duration<double> busy(stats.busy_seconds -
                                               std::exchange(busy_before, stats.busy_seconds));
      if (busy < period * stats.procs / 2) heap.trim_what_a_burst_has_left();
    } catch (const Cancelled&) {
      return;
    } catch (const std::bad_alloc&) {
      // The next period may have more luck.
    }
  }
}

}  // namespace weft::server
