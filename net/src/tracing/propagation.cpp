#include "weft/tracing/propagation.hpp"

#include "weft/http/fields.hpp"

namespace weft::tracing {
namespace {

// version-trace-parent-flags, to which a later version may add.
constexpr std::string_view traceparent_shape =
    "00-00000000000000000000000000000000-0000000000000000-00";

bool is_traceparent(std::string_view given) noexcept {
  constexpr std::size_t size = traceparent_shape.size();
  if (given.size() < size || given.size() > 256 || given.starts_with("ff")) return false;
  if (given.size() > size && (given.starts_with("00") || given[size] != '-')) return false;
  return std::ranges::equal(given.substr(0, size), traceparent_shape, [](char byte, char shape) {
    if (shape == '-') return byte == '-';
    return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'f');
  });
}

Context parse_traceparent(std::string_view given) noexcept {
  if (!is_traceparent(given)) return {};
  const auto number = [given](std::size_t start, std::size_t size) {
    std::uint64_t value = 0;
    std::from_chars(given.data() + start, given.data() + start + size, value, 16);
    return value;
  };
  Context context{.trace_id = {number(3, 16), number(19, 16)},
                  .span_id = number(36, 16),
                  .flags = static_cast<std::uint8_t>(number(53, 2))};
  return context.has_trace() && context.span_id != 0 ? context : Context{};
}

std::string whole_members(const Headers& headers, std::string_view name, std::size_t most) {
  const std::string list = http::joined(headers, name, ",");
  const std::size_t end = list.size() <= most ? list.size() : list.rfind(',', most);
  if (end == std::string::npos) return {};
  return std::string(http::trimmed(std::string_view(list).substr(0, end)));
}

}  // namespace

Context read_context(const Headers& headers) {
  const std::optional<std::string_view> parent = headers.get("traceparent");
  Context context = parent ? parse_traceparent(*parent) : Context{};
  const bool has_state = context.has_trace() && headers.contains("tracestate");
  if (!has_state && !headers.contains("baggage")) return context;
  context.fields = std::make_shared<detail::TraceFields>(detail::TraceFields{
      .tracestate = has_state ? whole_members(headers, "tracestate", max_tracestate_size) : "",
      .baggage = whole_members(headers, "baggage", max_baggage_size)});
  return context;
}

void write_context(const Context& context, Headers& headers) {
  const detail::TraceFields* fields = context.fields.get();
  if (fields && !fields->baggage.empty() && !headers.contains("baggage"))
    http::add_unchecked(headers, "baggage", fields->baggage);
  if (!context.has_trace()) return;
  std::string parent(traceparent_shape);
  detail::write_hex(context.trace_id[0], &parent[3]);
  detail::write_hex(context.trace_id[1], &parent[19]);
  detail::write_hex(context.span_id, &parent[36]);
  constexpr std::string_view digits = "0123456789abcdef";
  parent[53] = digits[context.flags >> 4U];
  parent[54] = digits[context.flags & 15U];
  headers.set("traceparent", parent);
  headers.remove("tracestate");
  if (fields && !fields->tracestate.empty())
    http::add_unchecked(headers, "tracestate", fields->tracestate);
}

void pass_on_context(Headers& headers) {
  const detail::TaskTrace* trace = detail::task_trace();
  if (!trace) return;
  const bool has_own = headers.contains("traceparent");
  write_context(has_own ? Context{.fields = trace->context.fields} : trace->context, headers);
}

}  // namespace weft::tracing
