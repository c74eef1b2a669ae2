// W3C trace context and baggage, from the request that is being served to the calls that it makes.
#pragma once

#include "weft/http/headers.hpp"
#include "weft/scheduler/task_trace.hpp"

namespace weft::tracing {

using Context = detail::TraceContext;

/// Longer lists lose their last members.
inline constexpr std::size_t max_tracestate_size = 512;
inline constexpr std::size_t max_baggage_size = 8192;

/// It has no trace unless there is a valid `traceparent`, but may still have baggage.
Context read_context(const Headers& headers);

/// Replaces `traceparent` and `tracestate`, if `context` has a trace. Baggage that is there stays.
void write_context(const Context& context, Headers& headers);

/// Writes the calling task's context, unless `headers` has one of its own.
void pass_on_context(Headers& headers);

}  // namespace weft::tracing
