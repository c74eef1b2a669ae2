#include "websocket/outbox.hpp"

#include <system_error>

#include "weft/scheduler/cancellation.hpp"

namespace weft::websocket {
namespace {

/// A frame as pieces to send. A small one is copied into one piece, which the kernel takes faster.
class Frame {
 public:
  Frame(Opcode opcode, std::string_view payload) noexcept : header_(opcode, payload.size()) {
    const std::string_view header = header_.bytes();
    pieces = {header, payload};
    if (header.size() + payload.size() > joined_.size()) return;
    char* end = std::ranges::copy(payload, std::ranges::copy(header, joined_.data()).out).out;
    pieces = {std::string_view(), std::string_view(joined_.data(), end)};
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  std::array<std::string_view, 2> pieces;

 private:
  FrameHeader header_;
  std::array<char, 512> joined_;
};

}  // namespace

bool Outbox::Buffer::try_append(Pieces pieces) noexcept try {
  std::size_t needed = bytes.size();
  for (const std::string_view piece : pieces) needed += piece.size();
  if (needed > bytes.capacity()) {
    const std::size_t capacity = std::max(needed, 2 * bytes.capacity());
    if (!charge.try_resize(capacity)) return false;
    bytes.reserve(capacity);
  }
  for (const std::string_view piece : pieces) bytes += piece;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void Outbox::Buffer::free() noexcept {
  std::string().swap(bytes);
  charge.clear();
}

bool Outbox::write(Opcode opcode, std::string_view payload) {
  checkpoint();
  this_task::throw_if_cancelled();
  std::unique_lock lock(lock_);
  changed_.wait(lock, [this] { return !turn_taken_ || closed_; });
  if (closed_) return false;
  turn_taken_ = true;
  lock.unlock();

  Frame frame(opcode, payload);
  try {
    const Failure failure = send_all(frame.pieces);
    lock.lock();
    if (failure != Failure::none) fail(failure);
    backlog_.bytes.empty() ? give_up_turn() : start_flusher({});
    return failure == Failure::none;
  } catch (...) {
    lock.lock();
    start_flusher(frame.pieces);  // Half a frame would spoil all that follows.
    throw;
  }
}

bool Outbox::post(Opcode opcode, std::string_view payload) noexcept {
  Frame frame(opcode, payload);
  const std::scoped_lock lock(lock_);
  if (closed_) return false;
  if (turn_taken_) {
    queue(opcode, frame.pieces);
  } else {
    try {
      if (!connection_.try_send(frame.pieces)) start_flusher(frame.pieces);
    } catch (const std::exception&) {
      fail(Failure::gone);
    }
  }
  if (opcode == Opcode::close) {
    closed_ = true;
    changed_.notify_all();
  }
  return failure_ == Failure::none;
}

// Control frames have a limit of their own, so that a full backlog still has room for a close.
void Outbox::queue(Opcode opcode, Pieces pieces) noexcept {
  constexpr std::size_t max_queued_controls = 1000;
  const bool has_room = is_control(opcode) ? ++queued_controls_ <= max_queued_controls
                                           : backlog_.bytes.size() <= max_backlog_;
  if (!has_room || !backlog_.try_append(pieces)) fail(Failure::too_slow);
}

void Outbox::start_flusher(Pieces rest) noexcept {
  turn_taken_ = true;
  try {
    if (sending_.try_append(rest))
      return helpers_.go({.name = "websocket flusher", .internal = true}, [this] { flush(); });
  } catch (const std::exception&) {
    // No task can be had, so this client cannot be waited for.
  }
  sending_.free();
  fail(Failure::too_slow);
  give_up_turn();
}

void Outbox::flush() noexcept {
  for (;; checkpoint()) {
    std::string_view piece = sending_.bytes;
    Failure failure = Failure::gone;
    try {
      failure = send_all({&piece, 1});
    } catch (...) {
      // Cancelled, or out of memory.
    }
    sending_.free();
    const std::scoped_lock lock(lock_);
    if (failure != Failure::none) fail(failure);
    if (backlog_.bytes.empty()) return give_up_turn();
    std::swap(sending_, backlog_);
    queued_controls_ = 0;
  }
}

Outbox::Failure Outbox::send_all(Pieces pieces) try {
  while (!connection_.try_send(pieces)) connection_.await_room();
  return Failure::none;
} catch (const std::system_error& error) {
  return error.code() == std::errc::timed_out ? Failure::too_slow : Failure::gone;
}

void Outbox::give_up_turn() noexcept {
  turn_taken_ = false;
  if (ends_) connection_.end_output();
  changed_.notify_all();
}

void Outbox::fail(Failure failure) noexcept {
  if (failure_ != Failure::none) return;
  failure_ = failure;
  closed_ = true;
  backlog_.free();
  connection_.sever();
  changed_.notify_all();
}

void Outbox::end() noexcept {
  const std::scoped_lock lock(lock_);
  closed_ = ends_ = true;
  if (!turn_taken_) connection_.end_output();
  changed_.notify_all();
}

void Outbox::abandon() noexcept {
  const std::scoped_lock lock(lock_);
  fail(Failure::gone);
}

void Outbox::await_idle() {
  std::unique_lock lock(lock_);
  changed_.wait(lock, [this] { return !turn_taken_; });
}

}  // namespace weft::websocket
