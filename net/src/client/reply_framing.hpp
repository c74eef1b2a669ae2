#pragma once

#include <cstdint>
#include <optional>

#include "weft/http/headers.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::client {

/// What the fields of an HTTP/1 reply say of its end and of its connection.
struct ReplyFraming {
  /// Set if its end cannot be known.
  const char* problem = nullptr;
  bool chunked = false;
  std::optional<std::uint64_t> length = {};
  /// The server will close the connection, or cannot be trusted to frame another reply.
  bool closes = false;
  std::optional<Duration> kept_for = {};
};

/// It also leaves one `Content-Length` where there were several equal ones.
ReplyFraming framing_of(Headers& reply);

}  // namespace weft::client
