#pragma once

#include "weft/server/routes.hpp"

/// Routes to load and watch the scheduler with. They use the public API alone.
void add_demo_routes(weft::Routes& routes);
