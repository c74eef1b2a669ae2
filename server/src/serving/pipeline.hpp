#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "routing/router.hpp"
#include "serving/http_metrics.hpp"
#include "weft/config/settings.hpp"

namespace weft::server {

/// What happens to a request on any protocol: routing, middleware, the handler, the reply to an
/// exception, and the metrics.
class Pipeline final : public http::Service {
 public:
  /// `routes` and `registry` must outlive it. Throws as `Router` does.
  Pipeline(const Routes& routes, Registry& registry, const config::Settings::Limits& limits);

  void serve(http::Exchange& exchange) noexcept override;
  void note(const http::Rejection& rejection) noexcept override { metrics_.count(rejection); }
  [[nodiscard]] http::Limits limits() const noexcept override { return limits_; }
  [[nodiscard]] bool draining() const noexcept override { return draining_.load(); }

  void begin_drain() noexcept { draining_ = true; }

 private:
  void run_handler(http::Exchange& exchange, const Destination& destination) const;
  int answer(http::Exchange& exchange, const Destination& destination);
  int answer_current_exception(http::Exchange& exchange);

  const Router router_;
  const http::Limits limits_;
  const std::uint64_t max_body_size_;
  ServerMetrics metrics_;
  std::vector<std::unique_ptr<RouteMetrics>> route_metrics_;  // By the destination's index.
  std::atomic<bool> draining_{false};
};

}  // namespace weft::server
