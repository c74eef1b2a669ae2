// The weft_http_* series. Counting a request takes no lock and writes only this processor's lines.
#pragma once

#include <atomic>
#include <forward_list>
#include <mutex>
#include <string>
#include <vector>

#include "weft/http/service.hpp"
#include "weft/metrics/registry.hpp"

namespace weft::server {

/// Those of one route.
class RouteMetrics {
 public:
  /// Its 200 starts at 0 if `method` is given, so that the first requests show in a `rate()`.
  RouteMetrics(Registry& registry, std::string route, std::string_view method);

  void count(std::string_view method, int status, Duration duration) noexcept;

 private:
  struct Series {
    std::string_view method;
    int status;
    Counter& counter;
    const Series* older;
  };

  [[nodiscard]] Counter* find(std::string_view method, int status) const noexcept;
  Counter& find_or_add(std::string_view method, int status);

  const std::string route_;
  Family<Counter>& requests_;
  Histogram& durations_;
  std::atomic<const Series*> newest_{nullptr};
  std::mutex adding_;  // Guards the rest.
  std::forward_list<Series> series_;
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
