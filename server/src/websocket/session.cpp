#include "websocket/session.hpp"

#include <system_error>

#include "weft/scheduler/detail/scope_exit.hpp"

namespace weft::websocket {

Session::Session(http::RequestContext& context,
                 std::shared_ptr<http::UpgradedConnection> connection,
                 const WebSocketOptions& options, std::string_view protocol)
    : context_(context),
      connection_(std::move(connection)),
      protocol_(protocol),
      ping_interval_(options.ping_interval),
      may_cancel_(context.writer.on_disconnect() == http::OnDisconnect::cancel),
      outbox_(*connection_, helpers_, options.max_backlog, context.new_charge()),
      parser_(FrameParser::Sender::client, context.route.max_message_size, context.new_charge()),
      next_ping_(after(ping_interval_)) {}

std::optional<Message> Session::read() {
  checkpoint();
  this_task::throw_if_cancelled();
  std::unique_lock lock(lock_);
  if (handler_reads_) throw std::logic_error("two tasks read from one WebSocket");
  handler_reads_ = has_read_ = true;
  const detail::ScopeExit leave([&] {
    if (!lock.owns_lock()) lock.lock();
    handler_reads_ = false;
    read_since_sweep_ = true;
    handler_saw_end_ = input_ended_;
  });
  stand_in_left_.wait(lock, [this] { return !stand_in_reads_; });
  if (kept_) return std::exchange(kept_, std::nullopt);
  lock.unlock();
  return receive();
}

std::optional<Message> Session::receive() try {
  parser_.release_message();
  while (!input_ended_) {
    if (input_.empty() && !fill()) {
      end_input({close_code::lost});
    } else if (std::optional<Message> message = parse_input()) {
      return message;
    }
  }
  return std::nullopt;
} catch (const Violation& violation) {
  violation_ = violation;
  close(violation.code, violation.what());
  end_input({violation.code, violation.what()});
  return std::nullopt;
}

// False if the client has gone.
bool Session::fill() try {
  input_ = connection_->receive(!parser_.is_midway());
  return !input_.empty();
} catch (const std::system_error& error) {
  if (error.code() != std::errc::timed_out || !parser_.is_midway()) return false;
  throw Violation(close_code::policy_violation, "the message stopped coming");
}

std::optional<Message> Session::parse_input() {
  std::optional<FrameParser::Parsed> parsed = parser_.parse(input_);
  if (input_.empty()) connection_->release_input();
  if (!parsed) return std::nullopt;
  if (!is_control(parsed->opcode) && closing_since_.load() == never)
    return Message(std::move(parsed->payload), parsed->opcode == Opcode::text);
  if (parsed->opcode == Opcode::ping) outbox_.post(Opcode::pong, parsed->payload);
  if (parsed->opcode == Opcode::close) {
    CloseStatus status = parse_close_payload(parsed->payload);
    outbox_.post(Opcode::close, parsed->payload);
    end_input(std::move(status));
  }
  checkpoint();
  return std::nullopt;
}

void Session::end_input(CloseStatus status) {
  input_ = {};
  connection_->release_input();
  outbox_.end();
  const std::scoped_lock lock(lock_);
  status_ = std::move(status);
  input_ended_ = true;
}

bool Session::write(Opcode opcode, std::string_view payload) {
  if (outbox_.write(opcode, payload)) return true;
  write_failed_ = true;
  return false;
}

void Session::close(int code, std::string_view reason) {
  const std::string payload = close_payload(code, reason);
  TimePoint open = never;
  closing_since_.compare_exchange_strong(open, Clock::now());
  outbox_.post(Opcode::close, payload);
}

CloseStatus Session::close_status() const {
  const std::scoped_lock lock(lock_);
  return status_;
}

void Session::sweep(TimePoint now) noexcept {
  const std::scoped_lock lock(lock_);
  if (is_over()) return cancel_if_left_behind(now);
  // Nobody will read on to the end of the input.
  if (kept_ && !has_read_ && connection_->peer_has_closed()) return outbox_.abandon();
  if (closing_since_.load() < now - closing_time) return outbox_.abandon();
  if (now >= next_ping_) {
    outbox_.post(Opcode::ping, {});
    next_ping_ = after(ping_interval_, now);
  }
  stand_in_if_unread();
}

void Session::stand_in_if_unread() noexcept {
  if (std::exchange(read_since_sweep_, false) || handler_reads_ || stand_in_reads_ || kept_) return;
  try {
    helpers_.go({.name = "websocket reader", .internal = true}, [this] { stand_in(); });
    stand_in_reads_ = true;
  } catch (const std::exception&) {
    // No task can be had now. The next sweep tries again.
  }
}

void Session::stand_in() noexcept {
  std::optional<Message> message;
  try {
    message = receive();
  } catch (const Cancelled&) {
    // The session is ending.
  } catch (const std::bad_alloc&) {
    outbox_.abandon();
  }
  const std::scoped_lock lock(lock_);
  kept_ = std::move(message);
  stand_in_reads_ = false;
  stand_in_left_.notify_all();
}

// A handler that reads may be acting on the last message, or cleaning up, so it gets more time.
void Session::cancel_if_left_behind(TimePoint now) noexcept {
  over_since_ = std::min(over_since_, now);
  const bool only_writes = !handler_reads_ && !handler_saw_end_ && (!has_read_ || write_failed_);
  if (may_cancel_ && now - over_since_ > (only_writes ? Duration::zero() : closing_time))
    context_.codec().cancel_handler();
}

void Session::finish(const CloseStatus& status, Duration patience) noexcept {
  const Shield shield;
  const TimePoint due = after(patience);
  try {
    const Deadline deadline(due);
    close(status.code, status.reason);
    while (read()) {
    }
  } catch (...) {
    // The client has not answered. It can still get what the kernel has taken.
  }
  outbox_.end();
  try {
    const Deadline deadline(due);
    outbox_.await_idle();
  } catch (const Cancelled&) {
    outbox_.abandon();
    outbox_.await_idle();
  }
  join_helpers();
}

void Session::join_helpers() noexcept {
  const Shield shield;
  helpers_.cancel();
  helpers_.wait();
}

void Session::throw_if_rejected() const {
  using Reason = http::Rejection::Reason;
  if (outbox_.failure() == Outbox::Failure::too_slow)
    throw http::Rejection(Reason::timeout, 408, "the client did not keep up");
  if (!violation_) return;
  switch (violation_->code) {
    case close_code::too_large:
      throw http::Rejection(Reason::body_too_large, 413, violation_->what());
    case close_code::policy_violation:
      throw http::Rejection(Reason::timeout, 408, violation_->what());
    case close_code::try_again_later:
      throw http::out_of_memory();
    default:
      throw http::malformed(violation_->what());
  }
}

}  // namespace weft::websocket
