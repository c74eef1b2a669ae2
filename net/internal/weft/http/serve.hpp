// The server's side of HTTP/1.0, HTTP/1.1 and HTTP/2.
#pragma once

#include "weft/http/service.hpp"
#include "weft/net/socket.hpp"

namespace weft::http {

/// A connection on which input has come.
struct Visit {
  net::Socket& socket;
  const net::Endpoint& peer;
  Service& service;
  /// It is left at the end of the last request, which spares the caller a reading of the clock.
  TimePoint& ready_at;
  TimePoint accepted_at;
  /// Whether it has yet to be served.
  bool fresh;
};

/// What the caller is to do with the connection: wait for input, or close it.
enum class VisitResult {
  nothing_came,  ///< The socket is drained, and no request has begun.
  served,        ///< The same, after one or more requests.
  close,
};

/// Serves requests until none remains, and keeps nothing between calls. A connection that opens
/// with HTTP/2's preface is served to its end, since that protocol has state.
VisitResult serve(const Visit& visit) noexcept;

}  // namespace weft::http
