// Which fields a proxy passes on, and which it adds.
#pragma once

#include "handlers/mapping.hpp"
#include "weft/http/request.hpp"

namespace weft::server {

/// What the upstream gets. Only a `trusted` client may say where a request came from. `prefix` is
/// what was taken off the path. Throws an `Error` for a request that is going round in circles.
Headers forwarded_headers(const Request& request, bool trusted, std::string_view prefix);

/// As the client knows this server.
PublicName public_name(const Request& request, bool trusted, std::string_view prefix);

}  // namespace weft::server
