#pragma once

#include "weft/http/service.hpp"
#include "weft/net/socket.hpp"

namespace weft::http {

/// What every version of HTTP needs to know of a client's connection.
struct ClientLink {
  net::Socket socket;
  net::Endpoint peer;
  Service& service;
  TimePoint accepted_at = Clock::now();
  Attachment attachment = {};
};

}  // namespace weft::http
