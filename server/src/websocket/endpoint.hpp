#pragma once

#include "weft/server/routes.hpp"

namespace weft::websocket {

/// Accepts a WebSocket, runs `handler` on it, and closes it as the handler's outcome demands.
Handler endpoint(WebSocketHandler handler, const WebSocketOptions& options);

}  // namespace weft::websocket
