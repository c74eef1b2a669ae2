#pragma once

#include <optional>

#include "serving/proxy_header.hpp"
#include "weft/net/socket.hpp"

namespace weft::server {

/// Takes the PROXY header off a new connection, and not a byte more. Empty if the peer closes
/// without sending anything, as a TCP health check does. Throws `Cancelled`, or a `std::exception`.
std::optional<ProxyHeader> read_proxy_header(net::Socket& socket);

}  // namespace weft::server
