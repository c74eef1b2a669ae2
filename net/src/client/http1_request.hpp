// The client's side of HTTP/1.1.
#pragma once

#include <memory>

#include "client/backend.hpp"

namespace weft::http1 {

/// It gives `socket` back to `home` when it ends, if another request can follow.
std::unique_ptr<client::Transport> begin_request(net::Socket socket, bool reused,
                                                 client::Backend& home);

}  // namespace weft::http1
