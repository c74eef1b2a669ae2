// The clients that `App::test_stream` and `App::test_websocket` give.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "weft/http/headers.hpp"
#include "weft/server/websocket.hpp"

namespace weft {

/// A reply whose handler may still be running. Its destructor hangs up, and waits for the handler.
/// The `App` must outlive it.
class TestStream {
 public:
  TestStream(TestStream&&) noexcept;
  ~TestStream();

  [[nodiscard]] int status() const noexcept;
  [[nodiscard]] const Headers& headers() const noexcept;

  /// Waits for what the handler writes next. Empty once the reply has ended.
  std::string read();
  /// Whether it has ended, and did not break off.
  [[nodiscard]] bool complete() const;
  /// Begins a drain for this request, as a server does when it stops.
  void drain() noexcept;

 private:
  friend class App;
  friend class TestWebSocket;
  struct State;

  explicit TestStream(std::unique_ptr<State> state) noexcept;

  std::unique_ptr<State> state_;
};

/// The client's end of a WebSocket. `status` is 101 unless it was refused.
class TestWebSocket : private TestStream {
 public:
  TestWebSocket(TestWebSocket&&) noexcept;
  ~TestWebSocket();

  using TestStream::drain;
  using TestStream::headers;
  using TestStream::status;

  /// Waits for the next message. Empty once the socket has closed.
  std::optional<Message> read();
  void write(std::string_view text);
  void write(const Message& message);
  /// Closes it, drops the messages that are still to come, and waits for the handler to return.
  void close(int code = 1000, std::string_view reason = {});
  /// What the server has sent. Its code is 0 until `read` or `close` has come to the end.
  [[nodiscard]] const CloseStatus& close_status() const noexcept { return close_status_; }

 private:
  friend class App;
  struct Input;

  explicit TestWebSocket(TestStream stream);

  std::unique_ptr<Input> input_;
  CloseStatus close_status_;
};

}  // namespace weft
