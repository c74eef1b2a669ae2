#pragma once

#include <functional>
#include <string>

#include "weft/scheduler/run.hpp"
#include "weft/server/routes.hpp"

namespace weft::server {

/// Adds /debug/tasks, /debug/trace and /debug/config, for callers on this machine alone.
void add_debug_routes(Routes& routes, Scheduler& watched,
                      std::function<std::string()> effective_yaml);

}  // namespace weft::server
