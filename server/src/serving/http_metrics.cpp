#include "serving/http_metrics.hpp"

#include <algorithm>
#include <array>

namespace weft::server {
namespace {

// Clients choose the method, so it must not make series without bound.
constexpr std::array<std::string_view, 8> method_labels{"GET",   "POST",   "HEAD",    "PUT",
                                                        "PATCH", "DELETE", "OPTIONS", "other"};

std::size_t method_index(std::string_view method) noexcept {
  return std::find(method_labels.begin(), method_labels.end() - 1, method) - method_labels.begin();
}

int series_key(std::size_t method, int status) noexcept {
  return static_cast<int>(method) * 1000 + status;
}

}  // namespace

RouteMetrics::RouteMetrics(Registry& registry, const Destination& destination)
    : route_(destination.label),
      requests_(registry.counters("weft_http_requests_total", "Requests that have been answered.",
                                  {"route", "method", "code"})),
      durations_(registry
                     .histograms("weft_http_request_duration_seconds",
                                 "Time from a request's arrival to the end of its reply.",
                                 {"route"})
                     .with({route_})),
      service_and_method_(destination.options.rpc ? std::vector{destination.options.rpc->service,
                                                                destination.options.rpc->method}
                                                  : std::vector<std::string>{route_, "other"}),
      calls_(registry.counters("weft_rpc_requests_total", "gRPC and Connect calls that have ended.",
                               {"service", "method", "code"})),
      call_durations_(registry.histograms("weft_rpc_request_duration_seconds",
                                          "Time from a call's arrival to its end.",
                                          {"service", "method"})) {
  if (destination.index == 0) return;  // It is for what matches nothing.
  const std::size_t method = destination.method.empty() ? 0 : method_index(destination.method);
  requests_.with(series_key(method, 200), [&] { return http_labels(method, 200); });
  if (!destination.options.rpc) return;
  calls_.with(0, [this] { return rpc_labels(Code::ok); });
  own_call_durations_ = &call_durations_.with(service_and_method_);
}

std::vector<std::string> RouteMetrics::http_labels(std::size_t method, int status) const {
  return {route_, std::string(method_labels[method]), std::to_string(status)};
}

std::vector<std::string> RouteMetrics::rpc_labels(Code code) const {
  return {service_and_method_[0], service_and_method_[1], std::string(name_of(code))};
}

void RouteMetrics::on_finished(const FinishedRequest& finished) noexcept {
  if (!finished.is_stream) durations_.observe(finished.duration);
  const std::size_t index = method_index(finished.request.method());
  requests_.add(series_key(index, finished.status),
                [&] { return http_labels(index, finished.status); });
  if (!finished.code) return;
  const Code code = *finished.code;
  calls_.add(static_cast<int>(code), [&] { return rpc_labels(code); });
  if (!finished.is_stream) time_rpc(finished.duration);
}

void RouteMetrics::time_rpc(Duration duration) noexcept {
  try {
    if (!own_call_durations_) own_call_durations_ = &call_durations_.with(service_and_method_);
    own_call_durations_.load()->observe(duration);
  } catch (const std::bad_alloc&) {
    // The call has been served, and only its time is lost.
  }
}

ServerMetrics::ServerMetrics(Registry& registry)
    : in_flight(registry.gauge("weft_http_requests_in_flight", "Requests that are being served.")) {
  Family<Counter>& rejected = registry.counters(
      "weft_http_rejected_total", "Requests that the server itself refused.", {"reason"});
  for (const char* reason : http::Rejection::reason_names)
    rejected_.push_back(&rejected.with({reason}));
}

}  // namespace weft::server
