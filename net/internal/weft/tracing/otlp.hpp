// OTLP's protobuf messages. They are written by field number: a program that links its own copy of
// those types would refuse to start beside ours.
#pragma once

#include <span>

#include "weft/tracing/span_record.hpp"

namespace weft::tracing {

/// One item of `ScopeSpans.spans`, so that several can simply be joined.
std::string encode_span(const SpanRecord& span, TimePoint ended_at);

/// An `ExportTraceServiceRequest` of such items.
std::string encode_export(std::span<const Attribute> resource, std::string_view spans);

/// Reads `key=value,key=value` with percent escapes, as in OTEL_RESOURCE_ATTRIBUTES. The last of a
/// repeated key counts. Empty for bad syntax.
std::optional<std::vector<Attribute>> parse_resource(std::string_view text);

}  // namespace weft::tracing
