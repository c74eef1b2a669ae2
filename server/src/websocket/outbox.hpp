#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>

#include "websocket/frames.hpp"
#include "weft/http/upgraded_connection.hpp"
#include "weft/scheduler/condition_variable.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::websocket {

/// The frames that go to one client, from any number of tasks.
///
/// Whoever has the *turn* may send, and wait for room. A `write` takes the turn itself, and so
/// copies nothing. A `post` that finds the turn taken, or the socket full, leaves its bytes in the
/// backlog. A flusher task then has the turn until the backlog is empty.
class Outbox {
 public:
  enum class Failure { none, gone, too_slow };

  /// The flusher is a child of `helpers`.
  Outbox(http::UpgradedConnection& connection, TaskGroup& helpers, std::size_t max_backlog,
         const net::Charge& account) noexcept
      : connection_(connection),
        helpers_(helpers),
        max_backlog_(max_backlog),
        sending_{.charge = account.another()},
        backlog_{.charge = account.another()} {}

  /// These are false after a close frame or a failure.
  bool write(Opcode opcode, std::string_view payload);
  bool post(Opcode opcode, std::string_view payload) noexcept;

  /// Ends the output, once the backlog has gone.
  void end() noexcept;
  /// Drops the backlog, and severs the connection.
  void abandon() noexcept;
  /// Waits until nobody has the turn.
  void await_idle();
  [[nodiscard]] Failure failure() const noexcept { return failure_; }

 private:
  using Pieces = std::span<std::string_view>;

  struct Buffer {
    /// False if there is no memory for them.
    bool try_append(Pieces pieces) noexcept;
    void free() noexcept;

    std::string bytes = {};
    net::Charge charge;
  };

  Failure send_all(Pieces pieces);
  void flush() noexcept;

  // These need `lock_`.
  void queue(Opcode opcode, Pieces pieces) noexcept;
  void start_flusher(Pieces rest) noexcept;
  void give_up_turn() noexcept;
  void fail(Failure failure) noexcept;

  http::UpgradedConnection& connection_;
  TaskGroup& helpers_;
  const std::size_t max_backlog_;
  Buffer sending_;  // It belongs to whoever has the turn.

  std::mutex lock_;  // Guards the rest, and changes of `failure_`.
  ConditionVariable changed_;
  Buffer backlog_;
  std::size_t queued_controls_ = 0;
  bool turn_taken_ = false;
  bool closed_ = false;
  bool ends_ = false;
  std::atomic<Failure> failure_{Failure::none};
};

}  // namespace weft::websocket
