// A queue of values between tasks, on which either side can wait.
#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "weft/scheduler/detail/select_case.hpp"
#include "weft/scheduler/task.hpp"

namespace weft {

/// Thrown by a send on a closed channel, so that no value is dropped unnoticed.
class ChannelClosed : public std::runtime_error {
 public:
  ChannelClosed() : std::runtime_error("send on a closed channel") {}
};

namespace detail {

template <class T>
class SendCase;
template <class T>
class ReceiveCase;

}  // namespace detail

/// First in, first out, for any number of tasks and plain threads. `T`'s move constructor must not
/// wait or use the same channel.
template <class T>
class Channel {
 public:
  /// With no capacity, a send waits until a receiver has the value.
  explicit Channel(std::size_t capacity = 0) : buffer_(capacity) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    senders_.await_leavers(lock_);
    receivers_.await_leavers(lock_);
  }

  /// Waits for room. Throws `ChannelClosed` or `Cancelled`, and the value was then not sent.
  void send(T value) {
    complete(senders_, &value, "channel send",
             [&](detail::Wakeups& wakeups) { return send_now(value, wakeups); });
  }

  /// Waits for a value. Empty once the channel is closed and drained. Throws `Cancelled`.
  std::optional<T> receive() {
    std::optional<T> value;
    complete(receivers_, &value, "channel receive",
             [&](detail::Wakeups& wakeups) { return receive_now(value, wakeups); });
    return value;
  }

  /// False, with `value` untouched, if a send would wait. Throws `ChannelClosed`.
  bool try_send(T&& value) {
    detail::Wakeups wakeups;
    const std::scoped_lock lock(lock_);
    return send_now(value, wakeups);
  }
  bool try_send(const T& value) { return try_send(T(value)); }

  /// Empty if a receive would wait, or the channel is closed and drained.
  std::optional<T> try_receive() {
    std::optional<T> value;
    detail::Wakeups wakeups;
    const std::scoped_lock lock(lock_);
    receive_now(value, wakeups);
    return value;
  }

  /// Wakes all who wait. Buffered values can still be received. Closing again does nothing.
  void close() noexcept {
    detail::Wakeups wakeups;
    const std::scoped_lock lock(lock_);
    closed_ = true;
    while (auto* receiver = claim(receivers_, wakeups)) receiver->result = Result::done;
    while (auto* sender = claim(senders_, wakeups)) sender->result = Result::refused;
  }

 private:
  friend class detail::SendCase<T>;
  friend class detail::ReceiveCase<T>;
  using Result = detail::ChannelWaiter::Result;

  template <class Attempt>
  void complete(detail::WaitQueue& queue, void* value, const char* reason, Attempt attempt) {
    checkpoint();
    detail::ChannelWaiter waiter;
    waiter.value = value;
    do {
      detail::Wakeups wakeups;
      std::unique_lock lock(lock_);
      if (attempt(wakeups)) return;
      queue.push_back(waiter);
      const detail::Outcome outcome = queue.wait(waiter, lock, reason, detail::Cancellable::yes);
      if (outcome != detail::Outcome::woken) detail::throw_if_interrupted(outcome);
      if (waiter.result == Result::refused) throw ChannelClosed();
    } while (waiter.result == Result::retry);
  }

  static detail::ChannelWaiter* claim(detail::WaitQueue& queue, detail::Wakeups& wakeups) noexcept {
    return static_cast<detail::ChannelWaiter*>(queue.claim_first(wakeups));
  }

  bool send_now(T& value, detail::Wakeups& wakeups) {
    if (closed_) throw ChannelClosed();
    if (detail::ChannelWaiter* receiver = claim(receivers_, wakeups)) {
      static_cast<std::optional<T>*>(receiver->value)->emplace(std::move(value));
      receiver->result = Result::done;
      return true;
    }
    if (size_ == buffer_.size()) return false;
    append(value);
    return true;
  }

  bool receive_now(std::optional<T>& value, detail::Wakeups& wakeups) {
    if (size_ > 0) {
      value.emplace(std::move(*buffer_[first_]));
      buffer_[first_].reset();
      first_ = wrap(first_ + 1);
      --size_;
      refill(wakeups);
      return true;
    }
    if (detail::ChannelWaiter* sender = claim(senders_, wakeups)) {
      value.emplace(std::move(*static_cast<T*>(sender->value)));
      sender->result = Result::done;
      return true;
    }
    return closed_;
  }

  // Gives the slot that a receive has freed to the sender that has waited longest.
  void refill(detail::Wakeups& wakeups) noexcept {
    while (detail::ChannelWaiter* sender = claim(senders_, wakeups)) {
      try {
        append(*static_cast<T*>(sender->value));
        sender->result = Result::done;
        return;
      } catch (...) {
        sender->result = Result::retry;  // The failure is that sender's to see, not the receiver's.
      }
    }
  }

  void append(T& value) {
    buffer_[wrap(first_ + size_)].emplace(std::move(value));
    ++size_;
  }

  [[nodiscard]] std::size_t wrap(std::size_t index) const noexcept {
    return index < buffer_.size() ? index : index - buffer_.size();
  }

  detail::SpinLock lock_;  // Guards the rest.
  bool closed_ = false;
  detail::WaitQueue senders_;
  detail::WaitQueue receivers_;
  std::vector<std::optional<T>> buffer_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace weft
