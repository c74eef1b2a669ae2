// The page of a single-page app, which stands in for paths that only its script knows.
#pragma once

#include "weft/http/request.hpp"
#include "weft/http/response.hpp"

namespace weft::server {

/// Whether the client wants a page, and not a script, an image or data. Adds the fields that decide
/// this to the reply's `Vary`.
bool asks_for_page(const Request& request, Response& response);

/// Makes caches ask again each time, whatever lifetime the route grants: the page names the files
/// of one release, and the next may have a real file at this path.
void forbid_cache_lifetime(const Request& request);

}  // namespace weft::server
