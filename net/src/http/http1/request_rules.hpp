// What RFC 9112 asks of a request's head, and llhttp leaves to the server.
#pragma once

#include <llhttp.h>

#include "weft/http/request_head.hpp"

namespace weft::http1 {

/// What a head says about the connection.
struct RequestTerms {
  bool is_1_0 = false;
  bool keep_alive = false;
  bool chunked = false;
  bool expects_continue = false;
};

/// Completes `head`, whose first line and headers have been parsed. Throws a `Rejection`.
RequestTerms check_request(const llhttp_t& parsed, http::RequestHead& head);

}  // namespace weft::http1
