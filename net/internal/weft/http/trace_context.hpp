// W3C trace context, from the request that is being served to the calls that it makes.
#pragma once

#include <string_view>

#include "weft/http/headers.hpp"

namespace weft::http {

/// The 32 digits that name the trace. Empty unless there is a valid `traceparent`.
std::string_view trace_id(const Headers& headers) noexcept;

/// Keeps the context in `headers`, if any, for the calling task and its children.
void adopt_trace_context(const Headers& headers);

/// Adds what the calling task has kept, unless `headers` has a context of its own.
void pass_on_trace_context(Headers& headers);

}  // namespace weft::http
