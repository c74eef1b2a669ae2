#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "socket/stall_detector.hpp"
#include "weft/http/headers.hpp"
#include "weft/scheduler/condition_variable.hpp"

namespace weft::http2 {

class Engine;

/// Copies the fields that HTTP/2 allows, except `Content-Length`.
void copy_fields_to_send(const Headers& from, Headers& to);

/// A bounded pipe in each direction between a *user*, which is a handler or a caller, and the task
/// that *owns* the connection. One of the user's tasks may receive while another sends.
class Stream : public detail::ListNode<Stream> {
 public:
  /// How much the peer may send that the user has not read.
  static constexpr std::int32_t window = 256 * 1024;
  /// How much of what the user has written may wait for the owner.
  static constexpr std::size_t send_buffer = 64 * 1024;

  enum class Outcome { done, timed_out, broken };

  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

 protected:
  // For the user. Those that wait throw `Cancelled`.

  Outcome await_head(TimePoint timeout);
  /// `piece` lasts until the next call, and is empty at the end.
  Outcome receive_piece(std::string_view& piece, Duration patience);
  /// The head goes out with whatever follows.
  void post_head() noexcept;
  /// Waits for room. False if the stream is broken.
  bool send_piece(std::string_view bytes);
  /// `tail` is not copied, and must last until the owner retires the stream.
  void end(std::string_view tail, bool with_head, bool may_follow_a_cut = false) noexcept;
  /// Resets the stream after what has been sent.
  void break_off() noexcept;
  void ask_to_continue() noexcept;
  /// The user's last call. It resets a stream that has not ended.
  void release() noexcept;
  /// The code of the reset that broke it, if one did.
  [[nodiscard]] std::optional<std::uint32_t> failure() const noexcept;

  void attach(Engine& engine) noexcept;
  /// Before it is attached again.
  void release_buffers() noexcept;

  /// Called under `lock_`. False refuses to let unread input grow to `size`.
  virtual bool may_buffer(std::size_t /*size*/) noexcept { return true; }
  /// Called under `lock_`.
  virtual void on_broken() noexcept {}

  Headers outgoing_head_;  // With its pseudo-headers. The user fills both before it posts them.
  Headers outgoing_trailers_;
  bool may_wait_for_window_ = false;  // For any time. It is set before the head is posted.
  mutable detail::SpinLock lock_;

 private:
  friend class Engine;
  friend class Server;
  friend class ClientConnection;

  enum class Output { open, ended, broken_off };

  /// Under `lock_`.
  struct Shared {
    bool head_arrived = false;
    bool input_ended = false;
    std::optional<std::uint32_t> failure;
    std::size_t credit = 0;  // Read by the user, and not yet reported to the peer.
    bool head_posted = false;
    bool continue_wanted = false;
    Output output = Output::open;
    std::string_view tail;
    unsigned waiters = 0;
  };

  /// For the owner alone.
  struct Owned {
    std::int32_t id = 0;
    bool listed = false;
    bool head_complete = false;
    bool head_ends_input = false;
    bool has_body = false;
    bool deferred = false;  // nghttp2 has been told that there is nothing to send.
    bool sent_end = false;
    bool closed = false;
    bool released = false;
    bool moved = false;  // Since the last look for stalls.
    net::StallDetector stall_detector;
    std::size_t field_bytes = 0;
    std::string_view unsent;  // In `sending_`, or the tail.
  };

  template <class Condition>
  bool wait(std::unique_lock<detail::SpinLock>& lock, TimePoint timeout, Condition condition);
  /// Applies `change` under the lock, and wakes the user.
  template <class Change>
  void tell_user(Change change) {
    const std::scoped_lock lock(lock_);
    change(shared_);
    if (shared_.waiters > 0) changed_.notify_all();
  }
  void fail(std::uint32_t code) noexcept;
  void tell_owner() noexcept;

  Engine* engine_ = nullptr;
  bool torn_ = false;  // For the task that sends: a piece went only in part.
  std::atomic<bool> awaits_owner_{false};
  Owned owned_;
  Shared shared_;
  ConditionVariable changed_;
  // Each direction has two buffers. The shared one is swapped, under the lock, for the private one.
  std::string incoming_, reading_;
  std::string outgoing_, sending_;
};

}  // namespace weft::http2
