#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "websocket/frames.hpp"
#include "websocket/outbox.hpp"
#include "weft/http/request_context.hpp"

namespace weft::websocket {

/// One WebSocket, from its 101 to the end of its close handshake.
///
/// The task that calls `read` parses the input and answers control frames, so a socket needs no
/// task of its own. If the handler is not reading, a *stand-in* task does that up to the next
/// message, which it keeps for the handler.
class Session {
 public:
  /// How long a close handshake may take, and a handler may go on after its socket has closed.
  static constexpr Duration closing_time = std::chrono::seconds(10);

  /// Make it under a `Shield`, so that its helper tasks outlast a cancelled handler.
  Session(http::RequestContext& context, std::shared_ptr<http::UpgradedConnection> connection,
          const WebSocketOptions& options, std::string_view protocol);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { join_helpers(); }

  // As in `WebSocket`.

  std::optional<Message> read();
  bool write(Opcode opcode, std::string_view payload);
  bool post(Opcode opcode, std::string_view payload) noexcept {
    return outbox_.post(opcode, payload);
  }
  void close(int code, std::string_view reason);
  [[nodiscard]] std::string_view protocol() const noexcept { return protocol_; }
  [[nodiscard]] CloseStatus close_status() const;

  /// For the sweeper: does what is due while the handler runs.
  void sweep(TimePoint now) noexcept;
  /// Once the handler has returned: closes with `status` unless that has begun, and waits for the
  /// client's answer and for the helpers.
  void finish(const CloseStatus& status, Duration patience) noexcept;
  /// Whether the client has gone, or has closed.
  [[nodiscard]] bool is_over() const noexcept {
    return input_ended_ || outbox_.failure() != Outbox::Failure::none;
  }
  /// After `finish`, throws a `Rejection` if Weft has turned the client away.
  void throw_if_rejected() const;

 private:
  std::optional<Message> receive();
  std::optional<Message> parse_input();
  bool fill();
  void end_input(CloseStatus status);
  void stand_in() noexcept;
  void join_helpers() noexcept;
  // These need `lock_`.
  void stand_in_if_unread() noexcept;
  void cancel_if_left_behind(TimePoint now) noexcept;

  http::RequestContext& context_;
  const std::shared_ptr<http::UpgradedConnection> connection_;
  const std::string_view protocol_;
  const Duration ping_interval_;
  const bool may_cancel_;
  TaskGroup helpers_;
  Outbox outbox_;

  // These belong to the task that reads.
  FrameParser parser_;
  std::string_view input_;
  std::optional<Violation> violation_;

  std::atomic<bool> input_ended_{false};
  std::atomic<bool> write_failed_{false};
  std::atomic<TimePoint> closing_since_{never};

  mutable std::mutex lock_;  // Guards the rest.
  ConditionVariable stand_in_left_;
  std::optional<Message> kept_;  // By the stand-in.
  CloseStatus status_;
  bool handler_reads_ = false;
  bool stand_in_reads_ = false;
  bool has_read_ = false;
  bool read_since_sweep_ = true;
  bool handler_saw_end_ = false;
  TimePoint next_ping_;
  TimePoint over_since_ = never;
};

}  // namespace weft::websocket
