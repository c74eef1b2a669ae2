// The opening handshake of RFC 6455, section 4.
#pragma once

#include <string_view>

#include "weft/http/response.hpp"
#include "weft/server/websocket.hpp"

namespace weft::websocket {

/// With the origins as browsers spell them. Throws `std::invalid_argument`.
WebSocketOptions checked(WebSocketOptions options);

/// Sets the fields of the 101, and returns the subprotocol, which is a view into `options`. Throws
/// an `Error` for a request that is not to be accepted.
std::string_view negotiate(const Request& request, Response& response,
                           const WebSocketOptions& options);

}  // namespace weft::websocket
