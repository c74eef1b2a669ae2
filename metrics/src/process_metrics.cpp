#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "weft/metrics/log.hpp"
#include "weft/metrics/standard.hpp"

namespace weft {
namespace {

const std::chrono::duration<double> process_start =
    std::chrono::system_clock::now().time_since_epoch();

double soft_limit(int resource) {
  rlimit limit{};
  getrlimit(static_cast<__rlimit_resource_t>(resource), &limit);
  return static_cast<double>(limit.rlim_cur);
}

}  // namespace

std::optional<ProcessMemory> process_memory() {
  ProcessMemory pages;
  if (!(std::ifstream("/proc/self/statm") >> pages.mapped >> pages.resident)) return std::nullopt;
  const std::uint64_t page = getpagesize();
  return ProcessMemory{pages.mapped * page, pages.resident * page};
}

// What cannot be read, as when descriptors have run out, is left out rather than given as 0.
void collect_process(Scrape& scrape) {
  scrape.counter({"process_cpu_seconds_total", "User and system CPU time."},
                 static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  scrape.gauge({"process_start_time_seconds", "When the process started, since the Unix epoch."},
               process_start.count());

  if (const std::optional<ProcessMemory> memory = process_memory()) {
    scrape.gauge({"process_virtual_memory_bytes", "Mapped memory."},
                 static_cast<double>(memory->mapped));
    scrape.gauge({"process_resident_memory_bytes", "Resident memory."},
                 static_cast<double>(memory->resident));
  }
  scrape.gauge({"process_virtual_memory_max_bytes", "The limit on mapped memory."},
               soft_limit(RLIMIT_AS));

  std::error_code error;
  const std::filesystem::directory_iterator descriptors("/proc/self/fd", error);
  if (!error) {
    scrape.gauge({"process_open_fds", "Open file descriptors."},
                 static_cast<double>(std::distance(descriptors, {}) - 1));  // Less the listing's.
  }
  scrape.gauge({"process_max_fds", "The limit on open file descriptors."},
               soft_limit(RLIMIT_NOFILE));

  scrape.counter({"weft_log_lines_dropped_total", "Log lines that standard error did not take."},
                 static_cast<double>(dropped_log_lines()));
}

}  // namespace weft
