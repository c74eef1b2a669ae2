// The series that every Weft process exports.
#pragma once

#include <cstdint>
#include <optional>

#include "weft/metrics/scrape.hpp"
#include "weft/scheduler/stats.hpp"

namespace weft {

/// `weft_scheduler_*`.
void collect_scheduler(const SchedulerStats& stats, Scrape& scrape);

/// Prometheus's standard `process_*`, and the count of dropped log lines.
void collect_process(Scrape& scrape);

/// In bytes.
struct ProcessMemory {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
};
/// Empty if it cannot be read.
std::optional<ProcessMemory> process_memory();

}  // namespace weft
