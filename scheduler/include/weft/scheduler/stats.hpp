// What a scheduler reports about itself.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "weft/scheduler/time.hpp"

namespace weft {

/// Upper bounds, in seconds, of the buckets of `SchedulerStats::latency`.
inline constexpr std::array latency_bounds{1e-5, 1e-4, 5e-4, 1e-3, 5e-3, 0.01,
                                           0.05, 0.1,  0.5,  1.0,  5.0};

/// Read without stopping the scheduler, so figures may be a few events apart.
struct SchedulerStats {
  unsigned procs = 0;
  /// Whether new tasks get their own thread-locals.
  bool own_thread_locals = false;

  /// `blocked` and `computing` tasks are in user code on a thread that has no processor. Requests
  /// that wait for a turn to compute are `runnable`.
  struct Tasks {
    std::size_t runnable = 0, running = 0, waiting = 0, blocked = 0, computing = 0;
  } tasks;
  struct Threads {
    std::size_t running = 0, spinning = 0, idle = 0, blocked = 0, computing = 0;
  } threads;

  std::size_t global_queue_length = 0;
  std::vector<std::size_t> local_queue_lengths;

  std::uint64_t threads_created = 0;
  std::uint64_t threads_retired = 0;
  std::uint64_t thread_limit_hits = 0;
  std::uint64_t tasks_created = 0;
  std::uint64_t task_errors = 0;  ///< Exceptions that left a detached task.
  std::uint64_t steals = 0;
  struct Handoffs {
    std::uint64_t declared = 0, undeclared = 0, time_slice = 0;
  } handoffs;

  /// Which of the `AdaptiveRules` are in force, and the slice that results.
  struct Adapted {
    bool io_first = false, grow_slice = false, release_memory = false;
  } adapted;
  Duration time_slice{};

  /// The number of runnable tasks, summed over time.
  double runnable_task_seconds = 0;
  /// The time that processors were not idle, summed over processors.
  double busy_seconds = 0;
  /// For how long there have been runnable tasks and none of them has run.
  Duration stalled_for{};

  /// From runnable to running, for one wake-up in 32. The last bucket has no bound.
  struct Latency {
    std::array<std::uint64_t, latency_bounds.size() + 1> counts{};
    double sum_seconds = 0;
  } latency;
};

}  // namespace weft
