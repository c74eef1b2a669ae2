#include "weft/http/trace_context.hpp"

#include "weft/scheduler/task_local.hpp"

namespace weft::http {
namespace {

const TaskLocal<Headers, Inherit::yes>& kept_context() {
  static const TaskLocal<Headers, Inherit::yes> context;
  return context;
}

}  // namespace

// version-trace-parent-flags, to which a later version may add.
std::string_view trace_id(const Headers& headers) noexcept {
  constexpr std::string_view shape = "00-00000000000000000000000000000000-0000000000000000-00";
  const std::string_view given = headers.get("traceparent").value_or("");
  if (given.size() < shape.size() || given.size() > 256 || given.starts_with("ff")) return {};
  if (given.size() > shape.size() && (given.starts_with("00") || given[shape.size()] != '-'))
    return {};
  for (std::size_t index = 0; index < shape.size(); ++index) {
    const std::string_view allowed = shape[index] == '-' ? "-" : "0123456789abcdef";
    if (allowed.find(given[index]) == std::string_view::npos) return {};
  }
  const std::string_view id = given.substr(3, 32);
  return id == shape.substr(3, 32) || given.substr(36, 16) == shape.substr(36, 16) ? "" : id;
}

void adopt_trace_context(const Headers& headers) {
  if (trace_id(headers).empty()) return;
  kept_context()->set("traceparent", *headers.get("traceparent"));
  for (const std::string_view state : headers.get_all("tracestate"))
    kept_context()->add("tracestate", state);
}

void pass_on_trace_context(Headers& headers) {
  const Headers* context = kept_context().find();
  if (!context || headers.contains("traceparent")) return;
  for (const auto [name, value] : *context) headers.add(name, value);
}

}  // namespace weft::http
