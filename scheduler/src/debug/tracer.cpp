#include "debug/tracer.hpp"

#include <mutex>
#include <utility>

namespace weft::detail {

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

}  // namespace weft::detail
