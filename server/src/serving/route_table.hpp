#pragma once

#include <deque>
#include <memory>

#include "handlers/forwarding.hpp"
#include "routing/router.hpp"
#include "serving/http_metrics.hpp"
#include "weft/config/settings.hpp"

namespace weft::server {

/// All that a reload replaces. A request keeps to the table that it began with.
struct RouteTable {
  /// `program`, what `extras` points to and `registry` must outlive it. Throws as `Router` does.
  RouteTable(const Routes& program, const Router::Extras& extras,
             std::unique_ptr<Routes> from_settings, const config::Settings& settings,
             Registry& registry)
      : configured(std::move(from_settings)),
        router(program, with(extras, configured.get())),
        limits(settings.limits),
        logs_access(settings.log.access),
        trusted_proxies(settings.trusted_proxies) {
    for (const Destination& destination : router.destinations())
      metrics.emplace_back(registry, destination);
  }

  const std::unique_ptr<const Routes> configured;  // Or null.
  const Router router;
  const config::Settings::Limits limits;
  const bool logs_access;
  const Networks trusted_proxies;
  std::deque<RouteMetrics> metrics;  // By the destination's index.

 private:
  static Router::Extras with(Router::Extras extras, const Routes* more) {
    if (more) extras.guarded.push_back(more);
    return extras;
  }
};

}  // namespace weft::server
