#include "api/stats.hpp"

#include "core/runtime.hpp"

namespace weft::detail {

SchedulerStats stats_of(Runtime& runtime) {
  SchedulerStats stats;
  stats.procs = runtime.processors.in_use();
  stats.own_thread_locals = runtime.thread_locals.kind() == ThreadLocalMode::Kind::own;
  stats.global_queue_length = runtime.queues.size();
  stats.tasks.runnable = stats.global_queue_length;
  for (const Processor* processor : runtime.processors.all()) {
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

  runtime.dispatcher.fill(stats);
  const Bulkheads::Figures shares = runtime.bulkheads.figures();
  stats.thread_limit_hits += shares.limit_hits;
  stats.tasks.runnable += shares.runnable + runtime.stackless();
  stats.task_errors = runtime.task_errors;
  const MonitorLink& monitor = runtime.monitor;
  stats.runnable_task_seconds = monitor.runnable_task_seconds;
  stats.stalled_for = monitor.stalled_for;
  stats.adapted = {monitor.io_first, monitor.slice_factor > 1, monitor.memory_pressure};
  stats.time_slice = runtime.options().time_slice * monitor.slice_factor.load();
  const auto& handoffs = runtime.handoffs;
  stats.handoffs = {handoffs.declared, handoffs.undeclared, handoffs.time_slice};
  stats.tasks_created = runtime.tasks.created();

  // Counting waits as they happen would cost every switch, so they are what is left over.
  const std::size_t alive = runtime.tasks.alive();
  const std::size_t off_processor =
      alive - std::min(alive, stats.tasks.runnable + stats.tasks.running);
  const std::size_t on_threads = std::min(off_processor, stats.threads.blocked);
  stats.tasks.computing = stats.threads.computing = std::min(on_threads, shares.computing);
  stats.tasks.blocked = on_threads - stats.tasks.computing;
  stats.threads.blocked -= stats.threads.computing;
  stats.tasks.waiting = off_processor - on_threads;
  return stats;
}

}  // namespace weft::detail
