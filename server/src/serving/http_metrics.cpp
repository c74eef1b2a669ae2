#include "serving/http_metrics.hpp"

#include <algorithm>
#include <array>

namespace weft::server {
namespace {

// Clients choose the method, so it must not make series without bound.
std::string_view method_label(std::string_view method) noexcept {
  static constexpr std::array<std::string_view, 7> common{"GET",   "HEAD",   "POST",   "PUT",
                                                          "PATCH", "DELETE", "OPTIONS"};
  const auto* known = std::ranges::find(common, method);
  return known == common.end() ? "other" : *known;
}

}  // namespace

RouteMetrics::RouteMetrics(Registry& registry, std::string route, std::string_view method)
    : route_(std::move(route)),
      requests_(registry.counters("weft_http_requests_total", "Requests that have been answered.",
                                  {"route", "method", "code"})),
      durations_(registry
                     .histograms("weft_http_request_duration_seconds",
                                 "Time from a request's arrival to the end of its reply.",
                                 {"route"})
                     .with({route_})) {
  if (!method.empty()) find_or_add(method_label(method), 200);
}

void RouteMetrics::count(std::string_view method, int status, Duration duration) noexcept {
  durations_.observe(duration);
  if (Counter* counter = find(method, status)) [[likely]]
    return counter->add();
  try {
    method = method_label(method);
    Counter* counter = find(method, status);
    (counter ? *counter : find_or_add(method, status)).add();
  } catch (const std::bad_alloc&) {
    // The request has been served, and only its count is lost.
  }
}

Counter* RouteMetrics::find(std::string_view method, int status) const noexcept {
  for (const Series* series = newest_; series; series = series->older) {
    if (series->status == status && series->method == method) return &series->counter;
  }
  return nullptr;
}

Counter& RouteMetrics::find_or_add(std::string_view method, int status) {
  const std::scoped_lock lock(adding_);
  if (Counter* counter = find(method, status)) return *counter;
  Counter& counter = requests_.with({route_, std::string(method), std::to_string(status)});
  series_.push_front({method, status, counter, newest_});
  newest_ = &series_.front();
  return counter;
}

ServerMetrics::ServerMetrics(Registry& registry)
    : in_flight(registry.gauge("weft_http_requests_in_flight", "Requests that are being served.")) {
  Family<Counter>& rejected = registry.counters(
      "weft_http_rejected_total", "Requests that the server itself refused.", {"reason"});
  for (const char* reason : http::Rejection::reason_names)
    rejected_.push_back(&rejected.with({reason}));
}

}  // namespace weft::server
