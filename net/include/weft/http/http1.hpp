// The server's side of HTTP/1.1 and HTTP/1.0.
#pragma once

#include "weft/http/service.hpp"
#include "weft/net/socket.hpp"

namespace weft::http {

/// A connection on which input has come.
struct Visit {
  net::Socket& socket;
  const net::Endpoint& peer;
  Service& service;
  TimePoint ready_at;
  /// When the time for the first request's head began to run.
  TimePoint head_started;
};

enum class VisitResult {
  nothing_came,  ///< The socket is drained, and no request has begun.
  served,        ///< The same, after one or more requests.
  close,
};

/// Serves requests until none remains. It keeps nothing between calls.
VisitResult serve_http1(const Visit& visit) noexcept;

}  // namespace weft::http
