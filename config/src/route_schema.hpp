#pragma once

#include "loading/assignment.hpp"
#include "weft/config/schema.hpp"
#include "weft/config/settings.hpp"

namespace weft::config {

/// Declares `trusted_proxies`, `upstreams` and `routes`.
void declare_routing(Section& root, Settings& settings);

/// Throws a Fault for a route that does not make sense as a whole, or beside the others.
void check_routes(const Settings& settings, const Assignments& assignments);

}  // namespace weft::config
