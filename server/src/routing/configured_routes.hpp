#pragma once

#include <list>
#include <memory>
#include <utility>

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
  /// Objects that routes still hold, by what they were made from.
  template <class Key, class Value>
  class Survivors {
   public:
    template <class Make>
    std::shared_ptr<Value> find_or(const Key& key, Make make) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      for (const auto& [known, weak] : entries_) {
        if (std::shared_ptr<Value> value = known == key ? weak.lock() : nullptr) return value;
      }
      auto made = std::make_shared<Value>(make());
      entries_.emplace_back(key, made);
      return made;
    }

   private:
    std::list<std::pair<Key, std::weak_ptr<Value>>> entries_;
  };

  Handler proxy_to(const config::UpstreamSettings& upstream, const config::Settings& settings);
  void apply_options(const config::RouteSettings& settings, Route& route);

  Survivors<config::UpstreamSettings, Client> clients_;
  Survivors<std::pair<std::string, config::Rate>, Middleware> rate_limits_;
  Survivors<std::pair<std::string, std::size_t>, Middleware> in_flight_limits_;
};

}  // namespace weft::server
