#pragma once

#include <functional>
#include <optional>

#include "routing/configured_routes.hpp"
#include "rpc/standard_services.hpp"
#include "serving/listener.hpp"
#include "serving/pipeline.hpp"

namespace weft::server {

/// The main port, from its listener to its routes.
class Frontend {
 public:
  /// `program` and `registry` must outlive it. Throws for bad routes or TLS files.
  Frontend(net::Acceptor acceptor, const Routes& program, const config::Settings& settings,
           Registry& registry, const std::function<Health()>& health);

  /// Replaces the routes and the limits, or throws and changes nothing. For one thread.
  void reconfigure(const config::Settings& settings);

  [[nodiscard]] Pipeline& pipeline() noexcept { return pipeline_; }
  [[nodiscard]] Listener& listener() noexcept { return listener_; }
  /// Null in cleartext.
  [[nodiscard]] Certificates* certificates() noexcept { return certificates_.get(); }

 private:
  std::shared_ptr<RouteTable> table_for(const config::Settings& settings);

  const Routes& program_;
  Registry& registry_;
  const StandardServices standard_;
  ConfiguredRoutes configured_;
  const std::unique_ptr<Certificates> certificates_;
  Pipeline pipeline_;
  Listener listener_;
};

/// Throws what `Frontend` would for these settings, without opening a port.
void check_settings(const Routes& program, const Routes& demo, const config::Settings& settings);

}  // namespace weft::server
