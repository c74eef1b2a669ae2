// Several routes may lead to one path of an upstream, and none may lead around another's guards.
#pragma once

#include <string>
#include <vector>

#include "weft/config/settings.hpp"

namespace weft::server {

/// A part of one route that needs the `allow` and the `rate_limit` of another, because
/// `strip_prefix` makes both lead to the same place.
struct SideEntrance {
  std::size_t route;
  std::size_t guarded;
  std::string path;  ///< Decoded.
};

/// Throws `config::SettingError` if a client's choice of `Host` would take it around a guard. Hosts
/// and networks must be valid.
std::vector<SideEntrance> check_entrances(const std::deque<config::RouteSettings>& routes);

}  // namespace weft::server
