// What a scheduler shows of its inside, for debugging.
#pragma once

#include <cstdint>
#include <vector>

#include "weft/scheduler/time.hpp"

namespace weft {

/// One task at one moment. Its texts live as long as the process.
struct TaskInfo {
  /// `blocked` is in user code on a thread that has no processor.
  enum class State : std::uint8_t { running, blocked, runnable, waiting };

  const char* name = "";
  State state = State::runnable;
  const char* wait_reason = "";  ///< While it is waiting.
  /// Code addresses, innermost first, at most 64. Empty for a task in a run queue, which may start
  /// at any moment, for a running one that is within its time slice, and for waiting tasks after
  /// the first 100,000.
  std::vector<void*> stack;
  /// The stack of a thread that sleeps in the kernel is searched for return addresses, since the
  /// signal that unwinding needs would cut its system call short. Some may be left over from
  /// earlier calls.
  bool stack_is_guessed = false;
};

/// One step of one thread.
struct TraceEvent {
  enum class Kind : std::uint8_t {
    task_runs,  ///< Until the thread's next `task_runs` or `task_stops`.
    task_stops,
    steal,    ///< `processor` is the victim.
    handoff,  ///< The thread loses `processor`; `text` is the reason.
    thread_starts,
    thread_exits,
  };

  TimePoint time{};
  const char* text = "";     ///< For `task_runs`, the task's name.
  std::uint32_t thread = 0;  ///< The number in the thread's name.
  std::uint16_t processor = 0;
  Kind kind = Kind::task_stops;
};

/// What `Scheduler::trace` has recorded, oldest first.
struct Trace {
  static constexpr std::size_t max_events = 500'000;

  TimePoint start{};
  /// Earlier than was asked for, if the events filled the trace.
  TimePoint end{};
  std::vector<TraceEvent> events;
};

}  // namespace weft
