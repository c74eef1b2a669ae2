#pragma once

#include "weft/client.hpp"
#include "weft/http/request_context.hpp"

namespace weft::server {

/// Passes on the upstream's 101, and from then on the bytes of both sides.
void open_tunnel(Call call, http::RequestContext& context);

}  // namespace weft::server
