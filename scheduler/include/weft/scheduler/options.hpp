// The settings of one scheduler.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "weft/scheduler/time.hpp"

namespace weft {

inline constexpr unsigned max_procs = 1024;

/// Of a message to a `LogSink`.
enum class Severity { warning, error, fatal };

/// Receives the scheduler's messages, on any of its threads. It must not block, except that the
/// process ends right after a `fatal` one, which therefore has to be written before it returns.
using LogSink = std::function<void(Severity, std::string_view)>;

/// When a thread is started for a processor whose own thread is blocked.
enum class Handoff {
  eager,  ///< At once.
  lazy,   ///< Once 16 tasks are queued, or after `time_slice`.
};

/// Whose `thread_local` variables, pthread keys and `pthread_self()` a task sees.
enum class ThreadLocals {
  automatic,  ///< `own`, unless the program has nothing of the kind, nor any library that might.
  own,        ///< Its own, across every wait. As in a thread pool, a later task reuses them.
  shared,     ///< Those of whichever thread it is on, which takes less time and memory.
};

/// How the pages below each stack are made to fault.
enum class StackGuards {
  automatic,  ///< Guard markers (Linux 6.13), or else `mprotect`.
  mprotect,   ///< Two mappings a stack, so `vm.max_map_count` bounds the number of stacks.
};

/// Which of its rules the monitor may change with the load. docs/performance.md says what each
/// buys.
struct AdaptiveRules {
  /// With processors over 85% busy, tasks that were woken go before those that used up a slice.
  bool io_first = true;
  /// While most time goes to slices that run out, the slice doubles, up to four times its length.
  bool grow_slice = false;
  /// Above 90% of the cgroup's memory limit, idle stacks are returned at once, and tasks of low
  /// priority wait ten times as long for their turn.
  bool release_memory = true;
};

/// For `run` and `Scheduler`.
struct Options {
  /// How many tasks run at once. 0 follows the CPU affinity and the cgroup's quota.
  unsigned procs = 0;
  /// The most threads that run tasks, blocked ones included. It also caps `procs`.
  unsigned max_threads = 512;
  /// Idle threads do not exit below this number.
  unsigned min_threads = 0;
  Duration idle_thread_timeout = std::chrono::seconds(60);
  Handoff handoff = Handoff::eager;
  /// How long a task may compute before others get their turn.
  Duration time_slice = std::chrono::milliseconds(10);
  AdaptiveRules adapt = {};
  ThreadLocals thread_locals = ThreadLocals::automatic;
  /// From 64 KiB to 1 GiB. Only the pages that a task touches take memory. 0 is 8 MiB, as for a
  /// thread, or 256 KiB with shared thread-locals.
  std::size_t stack_size = 0;
  StackGuards stack_guards = StackGuards::automatic;
  /// Whether an exception that leaves a detached task is logged and counted. Otherwise it ends the
  /// process, as one that leaves a thread does.
  bool survive_task_errors = false;
  /// Threads are named after this, cut to 8 characters.
  std::string_view name = "weft";
  /// Standard error if empty.
  LogSink log = {};
};

}  // namespace weft
