#pragma once

#include <memory>
#include <utility>

#include "routing/survivors.hpp"
#include "weft/client.hpp"
#include "weft/config/settings.hpp"
#include "weft/server/routes.hpp"

namespace weft::server {

/// Makes routes from the settings. A pool, breaker or limit whose settings are the same as before
/// carries on, so that a reload resets none of them.
class ConfiguredRoutes {
 public:
  /// Throws `config::SettingError`.
  std::unique_ptr<Routes> build(const config::Settings& settings);

 private:
  Handler proxy_to(const config::UpstreamSettings& upstream, const config::Settings& settings);
  void apply_options(const config::RouteSettings& settings, const std::string& key, Route& route);

  Survivors<config::UpstreamSettings, Client> clients_;
  Survivors<std::pair<config::Rate, std::string>, Middleware> rate_limits_;
  Survivors<std::size_t, Middleware> in_flight_limits_;
};

}  // namespace weft::server
