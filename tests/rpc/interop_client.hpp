#pragma once

#include "weft/server/routes.hpp"

/// GET /case/NAME?to=ENDPOINT runs one of gRPC's interop cases with Weft's client. The reply is
/// "passed", or says what did not hold.
void add_interop_cases(weft::Routes& routes);
