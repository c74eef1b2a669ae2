#include "core/runtime.hpp"
#include "core/worker.hpp"
#include "weft/scheduler/run.hpp"

namespace weft {

std::optional<Trace> Scheduler::trace(Duration length) {
  detail::Tracer& tracer = runtime_->tracer;
  if (!tracer.start()) return std::nullopt;
  try {
    // A task that blocks through the whole trace would make no event of its own.
    runtime_->tasks.blocks().while_mapped([&] {
      for (detail::Worker* worker : runtime_->threads.workers()) {
        if (const char* name = worker->task_name()) {
          tracer.record(
              {.text = name, .thread = worker->number, .kind = TraceEvent::Kind::task_runs});
        }
      }
    });
    for (const TimePoint end = after(length); tracer.recording() && Clock::now() < end;) {
      sleep_until(std::min(end, after(std::chrono::milliseconds(100))));
    }
  } catch (...) {
    tracer.finish();
    throw;
  }
  return tracer.finish();
}

}  // namespace weft
