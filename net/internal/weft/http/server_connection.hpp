// The server's side of HTTP/1.0, HTTP/1.1 and HTTP/2.
#pragma once

#include <utility>

#include "weft/http/client_link.hpp"

namespace weft::http {

/// One client's connection. Between calls of `serve` it needs no task and no buffer.
class ServerConnection {
 public:
  /// What the caller is to do: wait for input, or close it.
  enum class Result {
    nothing_came,  ///< The socket is drained, and no request has begun.
    served,        ///< The same, after one or more requests.
    close,
  };

  explicit ServerConnection(ClientLink link) noexcept : link_(std::move(link)) {}

  /// Serves requests until none remains. `ready_at` is when input was seen. It is left at the end
  /// of the last request, which spares the caller a reading of the clock.
  Result serve(TimePoint& ready_at) noexcept;

  [[nodiscard]] ClientLink& link() noexcept { return link_; }
  [[nodiscard]] const ClientLink& link() const noexcept { return link_; }

 private:
  ClientLink link_;
  bool fresh_ = true;
};

}  // namespace weft::http
