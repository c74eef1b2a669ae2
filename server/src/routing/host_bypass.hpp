#pragma once

#include "weft/config/settings.hpp"

namespace weft::server {

/// A client chooses its `Host`. Throws `config::SettingError` if that choice would take it around a
/// route's `allow` or `rate_limit`, to the same path of the same upstream. Hosts and networks must
/// be valid.
void refuse_host_bypass(const std::deque<config::RouteSettings>& routes);

}  // namespace weft::server
