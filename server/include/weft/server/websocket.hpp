// What the handler of a WebSocket route reads and writes (RFC 6455).
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/http/request.hpp"
#include "weft/scheduler/time.hpp"

namespace weft {
namespace websocket {
class Session;
}

/// One whole message of a WebSocket: text, which is always valid UTF-8, or binary.
class Message {
 public:
  /// Bytes that are not UTF-8 become U+FFFD.
  explicit Message(std::string text);
  static Message binary(std::string bytes) noexcept { return {std::move(bytes), false}; }

  [[nodiscard]] bool is_text() const noexcept { return is_text_; }
  [[nodiscard]] const std::string& bytes() const noexcept { return bytes_; }
  /// Throws an `Error` with the status 415 for a binary message, which closes the socket with 1003.
  [[nodiscard]] const std::string& text() const;

  bool operator==(const Message&) const = default;

 private:
  friend class websocket::Session;

  Message(std::string bytes, bool is_text) noexcept : bytes_(std::move(bytes)), is_text_(is_text) {}

  std::string bytes_;
  bool is_text_;
};

/// Why a WebSocket has closed. The code is 1005 if the peer gave none, and 1006 if it just went.
struct CloseStatus {
  int code = 0;
  std::string reason = {};

  bool operator==(const CloseStatus&) const = default;
};

/// It lasts until the handler returns. One task may read, while any tasks or threads write.
class WebSocket {
 public:
  explicit WebSocket(websocket::Session& session) noexcept : session_(session) {}
  WebSocket(const WebSocket&) = delete;
  WebSocket& operator=(const WebSocket&) = delete;

  /// Waits for the next message. Empty once the socket has closed, for whatever reason. If it
  /// throws `Cancelled`, no input is lost.
  std::optional<Message> read();

  /// Waits while the client is behind, so only a task may call it. False once the socket has
  /// closed. If it throws `Cancelled`, the client gets all of the message or none of it.
  bool write(std::string_view text);
  bool write(const Message& message);

  /// As `write`, but it never waits: what the client cannot take yet is queued. A client that is
  /// behind by more than `max_backlog` is disconnected.
  bool post(std::string_view text);
  bool post(const Message& message) noexcept;

  /// Starts the close handshake, after what has been written. `reason` is cut to 123 bytes. Throws
  /// `std::invalid_argument` for a code that may not be sent.
  void close(int code = 1000, std::string_view reason = {});

  /// The subprotocol that was agreed on, if any.
  [[nodiscard]] std::string_view protocol() const noexcept;
  /// Its code is 0 while the socket is open.
  [[nodiscard]] CloseStatus close_status() const;

 private:
  websocket::Session& session_;
};

/// Runs once the handshake is done. Middleware runs before that, and may refuse the request.
using WebSocketHandler = std::function<void(Request&, WebSocket&)>;

struct WebSocketOptions {
  /// Those whose pages may connect besides the server's own, such as `https://app.test`, or `*`.
  std::vector<std::string> origins = {};
  /// The route's subprotocols. The first of these that the client offers is chosen.
  std::vector<std::string> protocols = {};
  /// The bytes that `post` may queue for one client.
  std::size_t max_backlog = 4 << 20;
  /// Pings keep proxies from closing a quiet connection. `Duration::max()` sends none.
  Duration ping_interval = std::chrono::seconds(30);
};

}  // namespace weft
