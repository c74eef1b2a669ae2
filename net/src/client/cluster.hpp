#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "client/balancer.hpp"
#include "client/cluster_metrics.hpp"
#include "client/membership.hpp"

namespace weft::client {

/// What the copies of one Client share.
///
///     Cluster ─┬─ Membership ─┬─ a Discovery for each endpoint
///              ├─ Balancer    └─ a Backend for each address ─┬─ AddressHealth
///              └─ ClusterMetrics                             └─ Http1Pool, Http2Pool
///
/// A call to a healthy address on an open connection takes only its own processor's locks.
class Cluster : public std::enable_shared_from_this<Cluster> {
 public:
  Cluster(const std::vector<std::string>& endpoints, ClientOptions chosen);

  /// The balancer's choice, whose count of calls in flight has been raised. Null if none is left.
  /// Throws `CallError` if there is no address at all.
  std::shared_ptr<Backend> pick(std::span<const std::shared_ptr<Backend>> tried, TimePoint now);

  [[nodiscard]] const ClientOptions& options() const noexcept { return options_; }
  ClusterMetrics& metrics() noexcept { return metrics_; }

 private:
  const ClientOptions options_;
  Membership members_;
  const std::optional<net::TlsContext> tls_;
  Balancer balancer_;
  ClusterMetrics metrics_;
};

}  // namespace weft::client
