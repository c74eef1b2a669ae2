#include "debug/tracer.hpp"

#include <mutex>
#include <stdexcept>

#include "core/runtime.hpp"
#include "core/worker.hpp"
#include "weft/scheduler/run.hpp"

namespace weft {
namespace detail {

bool Tracer::start() {
  Trace fresh{.start = Clock::now()};
  fresh.events.reserve(Trace::max_events);  // Recording must not allocate.
  const std::scoped_lock lock(lock_);
  if (trace_) return false;
  trace_ = std::move(fresh);
  recording_ = true;
  return true;
}

[[gnu::noinline]] void Tracer::record(TraceEvent event) noexcept {
  const std::scoped_lock lock(lock_);
  if (!recording()) return;
  trace_->end = event.time = Clock::now();
  trace_->events.push_back(event);
  if (trace_->events.size() == Trace::max_events) recording_ = false;
}

Trace Tracer::finish() noexcept {
  const std::scoped_lock lock(lock_);
  if (recording_.exchange(false)) trace_->end = Clock::now();
  return *std::exchange(trace_, std::nullopt);
}

}  // namespace detail

std::optional<Trace> Scheduler::trace(Duration length) {
  detail::Tracer& tracer = runtime_->tracer;
  if (!tracer.start()) return std::nullopt;
  try {
    // A task that blocks through the whole trace would make no event of its own.
    runtime_->tasks.blocks().while_mapped([&] {
      for (detail::Worker* worker : runtime_->dispatcher.workers()) {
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
