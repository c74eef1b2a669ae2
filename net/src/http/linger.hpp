#pragma once

#include "weft/http/service.hpp"
#include "weft/net/socket.hpp"

namespace weft::http {

/// Closing a socket with unread input resets it, and the client may then lose the reply. So this
/// reads and drops what it still sends, until it closes too, goes quiet or has had `patience`.
void linger(net::Socket& socket, const Service& service, Duration patience);

}  // namespace weft::http
