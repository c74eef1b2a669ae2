#include "targets.hpp"
#include "weft/tracing/otlp.hpp"
#include "weft/tracing/propagation.hpp"

namespace weft::fuzz {
namespace {

// The lines of the input are the values of the three fields.
void pass_context_on(std::string_view input) {
  if (const auto resource = tracing::parse_resource(input))
    require(!tracing::encode_export(*resource, {}).empty(), "a resource can be exported");
  Headers given;
  for (const char* name : {"traceparent", "tracestate", "baggage"}) {
    const std::string_view value = http::trimmed(http::take_until(input, '\n'));
    if (http::is_field_value(value)) given.add(name, value);
  }
  const tracing::Context context = tracing::read_context(given);
  Headers passed;
  tracing::write_context(context, passed);
  require(context.has_trace() == passed.contains("traceparent"), "only a trace is passed on");
  require(!context.has_trace() ||
              passed.get("traceparent")->substr(2) == given.get("traceparent")->substr(2, 53),
          "the ids and the flags are passed on as they came");
  require(passed.get("tracestate").value_or("").size() <= tracing::max_tracestate_size,
          "tracestate keeps to its limit");
}

}  // namespace

Target trace_context() {
  return {pass_context_on,
          {"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01\na=1,b=2\nuser=ada;p",
           "01-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-03-more", "a=b%2C, c = d"}};
}

}  // namespace weft::fuzz
