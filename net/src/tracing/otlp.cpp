#include "weft/tracing/otlp.hpp"

#include <bit>

#include "weft/metrics/text.hpp"

namespace weft::tracing {
namespace {

// From opentelemetry/proto/{trace,common,resource}/v1.
enum ExportField { export_resource_spans = 1 };
enum ResourceSpansField { resource_spans_resource = 1, resource_spans_scope_spans = 2 };
enum ResourceField { resource_attributes = 1 };
enum ScopeSpansField { scope_spans_scope = 1, scope_spans_spans = 2 };
enum ScopeField { scope_name = 1 };
enum SpanField {
  span_trace_id = 1,
  span_own_id = 2,
  span_trace_state = 3,
  span_parent_id = 4,
  span_name = 5,
  span_kind = 6,
  span_start_time = 7,
  span_end_time = 8,
  span_attributes = 9,
  span_dropped_attributes = 10,
  span_status = 15,
};
enum SpanStatusField { span_status_message = 2, span_status_code = 3 };
enum KeyValueField { pair_key = 1, pair_value = 2 };
enum AnyValueField { value_string = 1, value_bool = 2, value_int = 3, value_double = 4 };
constexpr int status_error = 2;

// Protobuf's UnknownFieldSet could do this, but allocates for each field.
class WireMessage {
 public:
  WireMessage& number(int field, std::uint64_t value) { return varint(field << 3U).varint(value); }
  WireMessage& fixed64(int field, std::uint64_t value) {
    varint(field << 3U | 1U);
    for (unsigned shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(value >> shift);
    return *this;
  }
  WireMessage& delimited(int field, std::string_view value) {
    varint(field << 3U | 2U).varint(value.size()).bytes += value;
    return *this;
  }
  // A receiver may refuse the whole batch for one string that is not UTF-8.
  WireMessage& text(int field, std::string_view value) {
    const bool is_ascii = std::ranges::all_of(value, [](unsigned char byte) { return byte < 128; });
    return is_ascii ? delimited(field, value) : delimited(field, detail::valid_utf8(value));
  }
  WireMessage& id(int field, std::span<const std::uint64_t> words) {
    varint(field << 3U | 2U).varint(words.size_bytes());
    for (const std::uint64_t word : words) {
      for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
    }
    return *this;
  }
  WireMessage& attributes(int field, std::span<const Attribute> all) {
    WireMessage value;
    WireMessage pair;
    for (const Attribute& attribute : all) {
      value.bytes.clear();
      pair.bytes.clear();
      std::visit([&value](const auto& held) { value.any(held); }, attribute.value);
      delimited(field, pair.text(pair_key, attribute.key).delimited(pair_value, value.bytes).bytes);
    }
    return *this;
  }

  std::string bytes;

 private:
  void any(const std::string& value) { text(value_string, value); }
  void any(bool value) { number(value_bool, value ? 1 : 0); }
  void any(std::int64_t value) { number(value_int, static_cast<std::uint64_t>(value)); }
  void any(double value) { fixed64(value_double, std::bit_cast<std::uint64_t>(value)); }

  WireMessage& varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
    bytes += static_cast<char>(value);
    return *this;
  }
};

}  // namespace

std::string encode_span(const SpanRecord& span, TimePoint ended_at) {
  const Context& context = span.context;
  const auto unix_time = [&context](TimePoint time) {
    return static_cast<std::uint64_t>((time.time_since_epoch() + context.clock_offset).count());
  };
  WireMessage message;
  message.bytes.reserve(512);
  message.id(span_trace_id, context.trace_id).id(span_own_id, {&context.span_id, 1});
  if (context.fields) message.text(span_trace_state, context.fields->tracestate);
  if (span.parent_id != 0) message.id(span_parent_id, {&span.parent_id, 1});
  message.text(span_name, std::string_view(span.name).substr(0, SpanRecord::max_name_size))
      .number(span_kind, static_cast<std::uint64_t>(span.kind))
      .fixed64(span_start_time, unix_time(span.started_at))
      .fixed64(span_end_time, unix_time(ended_at))
      .attributes(span_attributes, span.attributes);
  if (span.dropped_attributes > 0) message.number(span_dropped_attributes, span.dropped_attributes);
  if (span.failure) {
    WireMessage status;
    status.text(span_status_message, *span.failure).number(span_status_code, status_error);
    message.delimited(span_status, status.bytes);
  }
  return std::move(WireMessage().delimited(scope_spans_spans, message.bytes).bytes);
}

std::string encode_export(std::span<const Attribute> resource, std::string_view spans) {
  WireMessage scope_spans;
  scope_spans.delimited(scope_spans_scope, WireMessage().text(scope_name, "weft").bytes);
  scope_spans.bytes += spans;
  WireMessage resource_spans;
  resource_spans
      .delimited(resource_spans_resource,
                 WireMessage().attributes(resource_attributes, resource).bytes)
      .delimited(resource_spans_scope_spans, scope_spans.bytes);
  return std::move(WireMessage().delimited(export_resource_spans, resource_spans.bytes).bytes);
}

std::optional<std::vector<Attribute>> parse_resource(std::string_view text) {
  std::vector<Attribute> resource;
  while (!text.empty()) {
    std::string_view member = http::trimmed(http::take_until(text, ','));
    if (member.empty()) continue;
    if (member.find('=') == std::string_view::npos) return std::nullopt;
    const auto key = http::percent_decode(http::trimmed(http::take_until(member, '=')));
    const auto value = http::percent_decode(http::trimmed(member));
    if (!key || key->empty() || !value) return std::nullopt;
    std::erase_if(resource, [&key](const Attribute& earlier) { return earlier.key == *key; });
    resource.push_back({*key, *value});
  }
  return resource;
}

}  // namespace weft::tracing
