// The client's side of HTTP/1.1.
#pragma once

#include <memory>

#include "client/connections.hpp"

namespace weft::http1 {

/// It gives `connection` back to `home` when it ends, if another request can follow.
std::unique_ptr<client::Transport> begin_request(client::Http1Connection connection, bool reused,
                                                 client::Connections& home);

}  // namespace weft::http1
