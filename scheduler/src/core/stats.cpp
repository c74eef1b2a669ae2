#include "core/runtime.hpp"

namespace weft::detail {

SchedulerStats Runtime::stats() {
  SchedulerStats stats;
  stats.procs = procs();
  stats.global_queue_length = shared_length();
  stats.tasks.runnable = stats.global_queue_length;
  for (const Processor* processor : processors()) {
    const std::size_t length = processor->queue.size();
    if (processor->index < stats.procs) stats.local_queue_lengths.push_back(length);
    stats.tasks.runnable += length;
    if (ProcessorState::mode(processor->state.read()) != ProcessorState::Mode::claimed) {
      ++stats.tasks.running;
    }
    stats.steals += processor->steals.read();
    stats.latency.sum_seconds += static_cast<double>(processor->latency_nanoseconds.read()) / 1e9;
    for (std::size_t bucket = 0; bucket < stats.latency.counts.size(); ++bucket) {
      stats.latency.counts[bucket] += processor->latency_counts[bucket].read();
    }
  }

  dispatcher.fill(stats);
  stats.thread_limit_hits += permit_waits_;
  monitor.fill(stats);
  stats.handoffs = {handoffs.declared, handoffs.undeclared, handoffs.time_slice};
  stats.tasks_created = tasks.created();

  // Counting waits as they happen would cost every switch, so they are what is left over.
  const std::size_t alive = tasks.alive();
  const std::size_t off_processor =
      alive - std::min(alive, stats.tasks.runnable + stats.tasks.running);
  stats.tasks.blocked = std::min(off_processor, stats.threads.blocked);
  stats.tasks.waiting = off_processor - stats.tasks.blocked;
  return stats;
}

}  // namespace weft::detail
