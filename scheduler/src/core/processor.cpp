#include "core/processor.hpp"

#include <algorithm>

#include "core/runtime.hpp"
#include "system/futex.hpp"

namespace weft::detail {

Processor::Processor(Runtime& owner, unsigned number)
    : queue(owner.queue(Priority::normal)),
      stacks(owner.stacks),
      poller(*this),
      runtime(owner),
      index(number) {}

Task* Processor::neglected_next() const noexcept {
  constexpr Duration patience = std::chrono::microseconds(3);
  if (!queue.peek_next()) return nullptr;
  const std::uint64_t picks_before = picks.read();
  spin_for(patience);  // The owner's cache line is left alone meanwhile.
  return picks.read() == picks_before ? queue.peek_next() : nullptr;
}

void Processor::record_latency(Duration latency) noexcept {
  latency = std::max(latency, Duration::zero());
  const double seconds = std::chrono::duration<double>(latency).count();
  latency_counts[std::ranges::lower_bound(latency_bounds, seconds) - latency_bounds.begin()].add();
  latency_nanoseconds.add(latency.count());
}

}  // namespace weft::detail
