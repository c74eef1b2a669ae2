#pragma once

#include <deque>
#include <memory>

#include "handlers/trusted_proxies.hpp"
#include "routing/router.hpp"
#include "serving/access_log.hpp"
#include "serving/http_metrics.hpp"
#include "serving/program_observer.hpp"
#include "serving/shedding.hpp"
#include "weft/config/settings.hpp"
#include "weft/scheduler/detail/hosting.hpp"

namespace weft::server {

/// What changes of one route while it is served.
struct RouteState {
  RouteState(Registry& registry, const Destination& destination)
      : metrics(registry, destination), program_observer(destination.on_finished) {
    observers.push_back(&metrics);
    if (!destination.on_finished.empty()) observers.push_back(&program_observer);
  }

  /// Looked up at the first request, since it belongs to the scheduler that serves.
  detail::Bulkhead& bulkhead(const Destination& destination) {
    if (!known_bulkhead) [[unlikely]]
      known_bulkhead = &detail::bulkhead_named(destination.task_name);
    return *known_bulkhead;
  }

  std::atomic<detail::Bulkhead*> known_bulkhead{nullptr};
  net::RouteShare* share = nullptr;  // The pipeline's, so that it outlasts a reload.
  /// Whether one of its replies has found no room in the memory budget, and was sent all the same.
  std::atomic<bool> has_overdrawn{false};
  RouteMetrics metrics;
  ProgramObserver program_observer;
  std::vector<Observer*> observers;
  Shedder::Demand demand;
};

/// All that a reload replaces. A request keeps to the table that it began with.
struct RouteTable {
  /// `program`, what `extras` points to and `registry` must outlive it. Throws as `Router` does.
  RouteTable(const Routes& program, const Router::Extras& extras,
             std::unique_ptr<Routes> from_settings, const config::Settings& settings,
             Registry& registry)
      : configured(std::move(from_settings)),
        router(program, with(extras, configured.get())),
        limits(settings.limits),
        trusted_proxies(settings.trusted_proxies),
        logs_access(settings.log.access),
        is_traced(!settings.tracing.endpoint.empty()),
        access_log(Networks(settings.trusted_proxies)) {
    for (const Destination& destination : router.destinations()) {
      RouteState& route = routes.emplace_back(registry, destination);
      if (logs_access) route.observers.push_back(&access_log);
    }
  }

  const std::unique_ptr<const Routes> configured;  // Or null.
  const Router router;
  const config::Settings::Limits limits;
  const TrustedProxies trusted_proxies;
  const bool logs_access;
  const bool is_traced;
  AccessLog access_log;
  std::deque<RouteState> routes;  // By the destination's index.

 private:
  static Router::Extras with(Router::Extras extras, const Routes* more) {
    if (more) extras.guarded.push_back(more);
    return extras;
  }
};

}  // namespace weft::server
