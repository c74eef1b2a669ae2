#include "weft/http/time_limit.hpp"

namespace weft::http {
namespace {

RequestContext& allowing_preemption(RequestContext& context) {
  context.preemption.allow(context.response, context.writer.hooks());
  return context;
}

}  // namespace

TimeLimit::TimeLimit(RequestContext& context, TimePoint due)
    : context_(allowing_preemption(context)),
      deadline_(due),
      watchdog_([this] { watch(); }, Standby::Trigger::stuck) {}

void TimeLimit::watch() {
  // A handler that can answer for itself does, so it gets a moment to wake.
  constexpr Duration pause = std::chrono::milliseconds(2);
  for (TimePoint next = after(pause, due_); !ended_.try_acquire_until(next); next = after(pause)) {
    if (watchdog_.owner_is_shielded()) continue;
    try {
      return context_.preemption.preempt(context_.head(), context_.codec(),
                                         *context_.route.protocol);
    } catch (const std::bad_alloc&) {
      return;  // The handler answers when it can.
    }
  }
}

}  // namespace weft::http
