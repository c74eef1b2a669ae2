#include <initializer_list>

#include "weft/metrics/standard.hpp"

namespace weft {
namespace {

using Breakdown = std::initializer_list<std::pair<const char*, std::uint64_t>>;

void collect_levels(const SchedulerStats& stats, Scrape& scrape) {
  const auto by_state = [&scrape](MetricName metric, Breakdown states) {
    for (const auto& [state, count] : states) {
      scrape.gauge(metric, static_cast<double>(count), {{"state", state}});
    }
  };
  by_state({"weft_scheduler_tasks", "Tasks (Gs) by state."},
           {{"runnable", stats.tasks.runnable},
            {"running", stats.tasks.running},
            {"waiting", stats.tasks.waiting},
            {"blocked", stats.tasks.blocked},
            {"computing", stats.tasks.computing}});
  by_state({"weft_scheduler_threads",
            "Threads (Ms) by state; blocked and computing ones have no processor."},
           {{"running", stats.threads.running},
            {"spinning", stats.threads.spinning},
            {"idle", stats.threads.idle},
            {"blocked", stats.threads.blocked},
            {"computing", stats.threads.computing}});
  scrape.gauge({"weft_scheduler_procs", "Processors (Ps) in use."}, stats.procs);

  const MetricName adapted{"weft_scheduler_adapted", "1 while an adaptive rule is in force."};
  for (const auto& [rule, in_force] : Breakdown{{"io_first", stats.adapted.io_first},
                                                {"grow_slice", stats.adapted.grow_slice},
                                                {"release_memory", stats.adapted.release_memory}}) {
    scrape.gauge(adapted, static_cast<double>(in_force), {{"rule", rule}});
  }
  scrape.gauge({"weft_scheduler_time_slice_seconds", "The time slice, as it has grown."},
               std::chrono::duration<double>(stats.time_slice).count());

  const MetricName queues{"weft_scheduler_run_queue_length", "Runnable tasks in each queue."};
  scrape.gauge(queues, static_cast<double>(stats.global_queue_length), {{"queue", "global"}});
  for (std::size_t index = 0; index < stats.local_queue_lengths.size(); ++index) {
    scrape.gauge(queues, static_cast<double>(stats.local_queue_lengths[index]),
                 {{"queue", std::to_string(index)}});
  }
}

void collect_totals(const SchedulerStats& stats, Scrape& scrape) {
  const auto total = [&scrape](MetricName metric, std::uint64_t count, const Labels& labels = {}) {
    scrape.counter(metric, static_cast<double>(count), labels);
  };
  total({"weft_scheduler_threads_created_total", "Threads started."}, stats.threads_created);
  total({"weft_scheduler_threads_retired_total", "Idle threads that exited."},
        stats.threads_retired);
  total({"weft_scheduler_thread_limit_hits_total", "Times that work had to wait for a thread."},
        stats.thread_limit_hits);
  total({"weft_scheduler_tasks_created_total", "Tasks started."}, stats.tasks_created);
  total({"weft_scheduler_task_errors_total", "Exceptions that left a detached task."},
        stats.task_errors);
  total({"weft_scheduler_steals_total", "Times that a processor took work from another."},
        stats.steals);
  for (const auto& [reason, count] : Breakdown{{"declared", stats.handoffs.declared},
                                               {"undeclared", stats.handoffs.undeclared},
                                               {"time_slice", stats.handoffs.time_slice}}) {
    total({"weft_scheduler_handoffs_total", "Processors taken from a blocked or computing task."},
          count, {{"reason", reason}});
  }
  scrape.counter({"weft_scheduler_runnable_task_seconds_total",
                  "Runnable tasks summed over time; its rate is the mean queue length."},
                 stats.runnable_task_seconds);
  scrape.counter({"weft_scheduler_busy_seconds_total", "Time that processors were not idle."},
                 stats.busy_seconds);
}

}  // namespace

void collect_scheduler(const SchedulerStats& stats, Scrape& scrape) {
  collect_levels(stats, scrape);
  collect_totals(stats, scrape);
  scrape.histogram(
      {"weft_scheduler_latency_seconds", "Time from runnable to running, for one wake-up in 32."},
      latency_bounds, stats.latency.counts, stats.latency.sum_seconds);
}

}  // namespace weft
