#include "serving/request_trace.hpp"

#include "weft/http/request_context.hpp"
#include "weft/tracing/sampler.hpp"
#include "weft/tracing/span_record.hpp"

namespace weft::server {
namespace {

// By OpenTelemetry's conventions, the other codes are the caller's fault.
bool is_servers_fault(Code code) noexcept {
  return code == Code::unknown || code == Code::deadline_exceeded || code == Code::unimplemented ||
         code == Code::internal || code == Code::unavailable || code == Code::data_loss;
}

void describe_request(const Request& request, tracing::SpanRecord& span) {
  span.name = span.set_method(request.method());
  // A label may start with a host, and that of a request without a route has no path.
  const std::string_view label = request.route();
  if (const std::size_t path = label.find('/'); path != std::string_view::npos) {
    span.name.append(" ").append(label.substr(path));
    span.set_text("http.route", label.substr(path));
  }
  span.set_text("url.path", http::RequestContext::of(request).head().target.encoded_path());
  span.set_text("url.scheme", request.tls() ? "https" : "http");
  span.set_text("client.address", request.client_ip());
  std::string_view version = request.protocol();
  http::take_until(version, '/');
  span.set_text("network.protocol.version", version);
}

void describe_rpc(const Request& request, const Route::Options& options, Code code,
                  tracing::SpanRecord& span) {
  if (options.rpc) {
    span.name = options.rpc->service + '/' + options.rpc->method;
    span.set_text("rpc.service", options.rpc->service);
    span.set_text("rpc.method", options.rpc->method);
  }
  if (request.header("Content-Type").value_or("").starts_with("application/grpc")) {
    span.set_text("rpc.system", "grpc");
    span.set("rpc.grpc.status_code", static_cast<std::int64_t>(code));
    return;
  }
  span.set_text("rpc.system", "connect_rpc");
  if (code == Code::ok) return;
  std::string name(name_of(code));
  std::ranges::transform(name, name.begin(), http::to_lower);
  span.set_text("rpc.connect_rpc.error_code", name);
}

}  // namespace

RequestTrace::RequestTrace(const Headers& headers, const Destination& destination, bool traced)
    : destination_(destination), trace_{.context = tracing::read_context(headers)} {
  tracing::Context& context = trace_.context;
  if (traced) {
    const std::uint64_t parent_id = context.span_id;
    tracing::begin_span(context, tracing::ParentIs::remote);
    if (context.recorded)
      recorded_ = Recorded{context, parent_id, Clock::now(), detail::task_handoffs()};
  }
  is_installed_ = context.has_trace() || context.fields;
  if (is_installed_) outer_ = detail::exchange_task_trace(&trace_);
}

RequestTrace::~RequestTrace() {
  if (is_installed_) detail::exchange_task_trace(outer_);
}

void RequestTrace::record(const FinishedRequest& finished) noexcept try {
  const Request& request = finished.request;
  const TimePoint arrived_at = http::RequestContext::of(request).head().arrived_at;
  tracing::SpanRecord span{.context = recorded_->context,
                           .parent_id = recorded_->parent_id,
                           .kind = tracing::SpanKind::server,
                           .started_at = arrived_at};
  span.attributes.reserve(16);
  describe_request(request, span);
  span.set("http.response.status_code", std::int64_t{finished.status});
  if (finished.code) describe_rpc(request, destination_.options, *finished.code, span);
  if (finished.code ? is_servers_fault(*finished.code) : finished.status >= 500) {
    span.fail("");
    span.set_text("error.type", finished.code ? std::string(name_of(*finished.code))
                                              : std::to_string(finished.status));
  }
  span.set_scheduling(recorded_->taken_up_at - arrived_at + trace_.queued_for,
                      detail::task_handoffs() - recorded_->handoffs_before);
  span.end();
} catch (const std::bad_alloc&) {
  // The request has been served, and only its span is lost.
}

}  // namespace weft::server
