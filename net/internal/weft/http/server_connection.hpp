// The server's side of HTTP/1.0, HTTP/1.1 and HTTP/2.
#pragma once

#include <memory>

#include "weft/http/client_link.hpp"

namespace weft::http2 {
class Server;
}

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

  explicit ServerConnection(ClientLink link) noexcept;
  ~ServerConnection();

  /// Serves requests until none remains. `ready_at` is when input was seen. It is left at the end
  /// of the last request, which spares the caller a reading of the clock.
  Result serve(TimePoint& ready_at) noexcept;
  /// Before an idle one is closed, tells its client if the protocol can. Without `hurry` it serves
  /// the requests that cross with that.
  void say_goodbye(bool hurry) noexcept;

  [[nodiscard]] bool is_http2() const noexcept { return http2_ != nullptr; }
  [[nodiscard]] ClientLink& link() noexcept { return link_; }
  [[nodiscard]] const ClientLink& link() const noexcept { return link_; }

 private:
  Result serve_http2(std::string after_preface, TimePoint& ready_at) noexcept;

  ClientLink link_;
  std::unique_ptr<http2::Server> http2_;
  bool fresh_ = true;
};

}  // namespace weft::http
