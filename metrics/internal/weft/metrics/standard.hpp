// The series that every Weft process exports.
#pragma once

#include "weft/metrics/scrape.hpp"
#include "weft/scheduler/stats.hpp"

namespace weft {

/// `weft_scheduler_*`.
void collect_scheduler(const SchedulerStats& stats, Scrape& scrape);

/// Prometheus's standard `process_*`, and the count of dropped log lines.
void collect_process(Scrape& scrape);

}  // namespace weft
