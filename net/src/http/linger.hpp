#pragma once

#include "weft/http/client_link.hpp"

namespace weft::http {

/// Closing a socket with unread input resets it, and the client may then lose the reply. So this
/// reads and drops what it still sends, until it closes too, goes quiet or has had `patience`.
void linger(ClientLink& link, Duration patience) noexcept;

}  // namespace weft::http
