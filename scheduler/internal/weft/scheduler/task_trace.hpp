// A task's place in a distributed trace. The scheduler hands it on to the tasks that this one
// starts, and the log reads it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "weft/scheduler/time.hpp"

namespace weft::detail {

/// The fields that travel with a trace, as they came.
struct TraceFields {
  std::string tracestate;
  std::string baggage;
};

/// A span, as its children need to know it.
struct TraceContext {
  /// False if there is only baggage, or nothing.
  [[nodiscard]] bool has_trace() const noexcept { return (trace_id[0] | trace_id[1]) != 0; }

  std::array<std::uint64_t, 2> trace_id{};  // The high half first.
  std::uint64_t span_id = 0;
  std::uint8_t flags = 0;  // Those of `traceparent`.
  /// Whether this process exports the span.
  bool recorded = false;
  /// From `Clock` to Unix time. Spans share it, so that a child lies within its parent.
  Duration clock_offset{};
  std::shared_ptr<const TraceFields> fields = {};
};

/// For whoever has the task: its waker, its worker or the task itself.
struct TaskTrace {
  void note_runnable() noexcept {
    if (context.recorded && runnable_since == never) runnable_since = Clock::now();
  }
  void note_running() noexcept {
    if (runnable_since == never) return;
    queued_for += Clock::now() - runnable_since;
    runnable_since = never;
  }

  TraceContext context;
  Duration queued_for{};  // In all, while it was recorded.
  TimePoint runnable_since = never;
};

/// The calling task's. Null if it has none, and on a plain thread.
TaskTrace* task_trace() noexcept;
/// Returns the one before. The task deletes the one that it has at its end. Call it only in a task.
TaskTrace* exchange_task_trace(TaskTrace* trace) noexcept;
/// How often the calling task has lost its processor. Only differences have a meaning.
std::uint32_t task_handoffs() noexcept;

/// Writes 16 digits.
inline void write_hex(std::uint64_t number, char* to) noexcept {
  for (int index = 15; index >= 0; --index, number >>= 4U)
    to[index] = "0123456789abcdef"[number & 15U];
}

inline std::array<char, 32> trace_id_digits(const TraceContext& context) noexcept {
  std::array<char, 32> digits{};
  write_hex(context.trace_id[0], digits.data());
  write_hex(context.trace_id[1], digits.data() + 16);
  return digits;
}

}  // namespace weft::detail
