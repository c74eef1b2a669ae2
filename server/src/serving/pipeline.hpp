#pragma once

#include <atomic>
#include <memory>

#include "serving/failure.hpp"
#include "serving/route_table.hpp"
#include "serving/shedding.hpp"
#include "serving/stack_ration.hpp"
#include "weft/net/budget.hpp"

namespace weft::server {

/// What happens to a request on any protocol: routing, admission, middleware, the handler, the
/// reply to an exception, the metrics and the access log.
class Pipeline final : public http::Service {
 public:
  /// `registry` must outlive it.
  Pipeline(const std::shared_ptr<RouteTable>& table, Registry& registry);

  /// For requests from now on. One thread may call it at a time.
  void replace(const std::shared_ptr<RouteTable>& table);
  void begin_drain() noexcept { draining_ = true; }

  void serve(http::Exchange& exchange) noexcept override;
  void note(const http::Rejection& rejection) noexcept override { metrics_.count(rejection); }
  [[nodiscard]] http::Limits limits() const noexcept override;
  [[nodiscard]] net::Budget& body_budget() noexcept override { return buffered_bytes_; }
  [[nodiscard]] bool draining() const noexcept override { return draining_.load(); }

 private:
  /// Each processor counts its own references to the table, on a cache line of its own.
  struct Current {
    detail::SpinLock lock;  // Guards the rest.
    std::shared_ptr<RouteTable> table;
    http::Limits limits;
  };

  /// A request, with all that routing has found for it.
  struct Routed {
    http::Exchange& exchange;
    const Destination& destination;
    RouteState& state;
    const config::Settings::Limits& limits;
    rpc::Protocol protocol;
    Duration allowance;  // For a wait in a queue.
  };

  [[nodiscard]] std::shared_ptr<RouteTable> current_table() const noexcept;
  Outcome admit(const Routed& routed);
  Outcome answer(const Routed& routed);
  bool run_on_rationed_stack(const Routed& routed, TimePoint due);
  static bool run_handler(const Routed& routed, TimePoint due);
  Outcome refuse(const http::Rejection& rejection, const Routed& routed);

  mutable PerProcessor<Current> current_;
  ServerMetrics metrics_;
  std::atomic<bool> draining_{false};
  alignas(64) Shedder shedder_;
  StackRation stack_ration_;
  net::Budget requests_in_flight_{0};
  net::Budget buffered_bytes_{0};
};

}  // namespace weft::server
