// Programs whose latency or memory the load test reads. Each prints its figures on one line.
//
//   scheduler_workloads own|shared parked COUNT
//   scheduler_workloads own|shared footprint COUNT SIZES
//   scheduler_workloads own|shared tree
//   scheduler_workloads own|shared computing|burst [RULE]

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/scheduler.hpp>

#include "mode.hpp"

namespace {

using namespace std::chrono_literals;
using Milliseconds = std::chrono::duration<double, std::milli>;

long status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stol(line.substr(field.size())) * 1024;
  }
  throw std::runtime_error("/proc/self/status has no " + field);
}

long resident_bytes() { return status_bytes("VmRSS:"); }
long page_table_bytes() { return status_bytes("VmPTE:"); }

/// Fills the allocator's cache for this thread. glibc's takes the first 43 of these sizes.
void allocate_and_free(long sizes) {
  for (long step = 1; step <= sizes; ++step) {
    const std::size_t size = 24 * step;
    // Volatile, or the compiler would drop an allocation that nothing reads.
    void* volatile block = std::malloc(size);
    std::fill_n(static_cast<volatile char*>(block), size, 1);
    std::free(block);
  }
}

/// Prints what each task took: resident bytes, bytes of page tables, and nanoseconds to start and
/// park.
void measure_footprint(long count, long sizes) {
  const long resident_before = resident_bytes();
  const long page_tables_before = page_table_bytes();
  std::atomic<long> arrived = 0;
  weft::Channel<int> gate;
  weft::TaskGroup group;
  const weft::TimePoint start = weft::Clock::now();
  for (long task = 0; task < count; ++task) {
    group.go([&] {
      allocate_and_free(sizes);
      ++arrived;
      gate.receive();
    });
  }
  while (arrived < count) weft::sleep_for(100us);
  const std::chrono::nanoseconds starting = weft::Clock::now() - start;
  std::cout << (resident_bytes() - resident_before) / count << ' '
            << (page_table_bytes() - page_tables_before) / count << ' ' << starting.count() / count
            << '\n';
  gate.close();
  group.wait();
}

/// Prints the bytes that each task took, the milliseconds until nine tenths were returned, and the
/// bytes that were left a second later.
void park_and_release(long count) {
  const long before = resident_bytes();
  weft::Channel<int> gate;
  weft::TaskGroup group;
  for (long task = 0; task < count; ++task) group.go([&gate] { gate.receive(); });
  while (weft::scheduler_stats().tasks.runnable > 0) weft::sleep_for(10ms);
  const long taken = resident_bytes() - before;
  gate.close();
  group.wait();

  const weft::TimePoint start = weft::Clock::now();
  while (resident_bytes() - before > taken / 10 && weft::Clock::now() < start + 30s)
    weft::sleep_for(5ms);
  const Milliseconds returning = weft::Clock::now() - start;
  weft::sleep_for(1s);
  std::cout << taken / count << ' ' << returning.count() << ' ' << resident_bytes() - before
            << '\n';
}

/// Eight tasks sum 256 KiB each, again and again, with checkpoints, beside 16 that are due every
/// 5 ms. Prints their p99 lateness in milliseconds, and the others' sums a second.
void compute_beside_probes() {
  std::atomic<bool> done = false;
  std::atomic<long> sums = 0;
  weft::TaskGroup group;
  for (int task = 0; task < 8; ++task) {
    group.go([&] {
      for (std::vector<unsigned> data(64 * 1024, 1); !done; ++sums, weft::checkpoint()) {
        data.front() = std::accumulate(data.begin(), data.end(), 0U);
      }
    });
  }
  weft::sleep_for(300ms);
  const long sums_before = sums;
  const weft::TimePoint start = weft::Clock::now();
  std::vector<double> lateness;
  weft::Mutex lock;
  weft::TaskGroup probes;
  for (int probe = 0; probe < 16; ++probe) {
    probes.go([&] {
      for (weft::TimePoint due = start; due < start + 2s; due += 5ms) {
        weft::sleep_until(due);
        const std::scoped_lock held(lock);
        lateness.push_back(Milliseconds(weft::Clock::now() - due).count());
      }
    });
  }
  probes.wait();
  done = true;
  std::ranges::sort(lateness);
  std::cout << lateness[lateness.size() * 99 / 100] << ' '
            << static_cast<double>(sums - sums_before) /
                   Milliseconds(weft::Clock::now() - start).count() * 1e3
            << '\n';
}

std::uint64_t sum_of_tree(std::uint64_t first_leaf, std::uint64_t leaves) {
  if (leaves == 1) {
    std::uint64_t state = first_leaf;
    for (int step = 0; step < 500; ++step) state = (state ^ state >> 31U) * 0x9E3779B97F4A7C15 + 1;
    return state;
  }
  std::array<std::uint64_t, 10> sums{};
  weft::TaskGroup children;
  for (std::uint64_t child = 0; child < sums.size(); ++child) {
    children.go(
        [=, &sums] { sums[child] = sum_of_tree(first_leaf + child * leaves / 10, leaves / 10); });
  }
  children.wait();
  return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

/// Prints the milliseconds that it took, on a processor for each CPU that it may run on.
int time_a_tree() {
  const weft::TimePoint start = weft::Clock::now();
  const std::uint64_t sum = sum_of_tree(0, 1'000'000);
  std::cout << Milliseconds(weft::Clock::now() - start).count() << '\n';
  return sum == 0 ? 1 : 0;
}

}  // namespace

int main(int argc, char** argv) {
  const auto word = [&](int index) -> std::string { return index < argc ? argv[index] : ""; };
  const auto mode = parse_mode(word(1));
  const std::string workload = mode ? word(2) : "";
  const std::string argument = word(3);
  weft::Options options{.thread_locals = mode.value_or(weft::ThreadLocals::automatic)};
  if (workload == "tree") return weft::run(options, time_a_tree);

  options.procs = 1;
  if (workload == "computing" || workload == "burst") {
    options.adapt = {.io_first = argument == "io_first",
                     .grow_slice = argument == "grow_slice",
                     .release_memory = argument == "release_memory"};
  }
  if (workload == "parked") {
    weft::run(options, [&] { park_and_release(std::stol(argument)); });
  } else if (workload == "footprint") {
    weft::run(options, [&] { measure_footprint(std::stol(argument), std::stol(word(4))); });
  } else if (workload == "computing") {
    weft::run(options, compute_beside_probes);
  } else if (workload == "burst") {
    weft::run(options, [] { park_and_release(20'000); });
  } else {
    std::cerr
        << "usage: scheduler_workloads own|shared parked|footprint|tree|computing|burst ...\n";
    return 2;
  }
}
