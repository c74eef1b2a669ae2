// All that a server needs. weft/json.hpp, weft/net/tcp.hpp and weft/net/use_task.hpp are left out,
// since Boost's headers are slow to compile.
#pragma once

#include "weft/client.hpp"
#include "weft/config/schema.hpp"
#include "weft/http/error.hpp"
#include "weft/http/request.hpp"
#include "weft/http/response.hpp"
#include "weft/metrics/log.hpp"
#include "weft/metrics/registry.hpp"
#include "weft/scheduler.hpp"
#include "weft/server/app.hpp"
#include "weft/server/broadcast.hpp"
#include "weft/server/event_stream.hpp"
#include "weft/server/handlers.hpp"
#include "weft/server/middleware.hpp"
#include "weft/server/rpc_testing.hpp"
#include "weft/span.hpp"
