// The weft_http_* and weft_rpc_* series. Counting a request takes no lock and writes only this
// processor's lines.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "routing/router.hpp"
#include "serving/observer.hpp"
#include "weft/http/rejection.hpp"
#include "weft/metrics/labelled_counters.hpp"

namespace weft::server {

/// Those of one route.
class RouteMetrics final : public Observer {
 public:
  /// Its 200 and its OK start at 0, so that the first requests show in a `rate()`.
  RouteMetrics(Registry& registry, const Destination& destination);

  void on_finished(const FinishedRequest& finished) noexcept override;

 private:
  void time_rpc(Duration duration) noexcept;
  [[nodiscard]] std::vector<std::string> http_labels(std::size_t method, int status) const;
  [[nodiscard]] std::vector<std::string> rpc_labels(Code code) const;

  const std::string route_;
  LabelledCounters requests_;
  Histogram& durations_;

  // gRPC calls to any other kind of route, such as a proxy, count under its pattern.
  const std::vector<std::string> service_and_method_;
  LabelledCounters calls_;
  Family<Histogram>& call_durations_;
  std::atomic<Histogram*> own_call_durations_{nullptr};
};

/// Those of the whole server.
class ServerMetrics {
 public:
  explicit ServerMetrics(Registry& registry);

  void count(const http::Rejection& rejection) noexcept {
    rejected_[static_cast<std::size_t>(rejection.reason())]->add();
  }

  Gauge& in_flight;

 private:
  std::vector<Counter*> rejected_;
};

}  // namespace weft::server
