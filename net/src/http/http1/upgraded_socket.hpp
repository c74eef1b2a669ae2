#pragma once

#include <string>
#include <system_error>

#include "socket/io_buffer.hpp"
#include "weft/http/upgraded_connection.hpp"
#include "weft/net/socket.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::http1 {

/// A connection after its 101, with nothing left of HTTP.
class UpgradedSocket final : public http::UpgradedConnection {
 public:
  /// `unread` came behind the request.
  UpgradedSocket(net::Socket& socket, std::string unread, Duration stall_timeout) noexcept
      : socket_(socket), unread_(std::move(unread)), stall_timeout_(stall_timeout) {}

  std::string_view read() override {
    if (!std::exchange(has_read_, true) && !unread_.empty()) return unread_;
    std::string().swap(unread_);
    return unless_gone([this] {
      const std::string_view piece = net::as_text(*buffer_.fill(socket_, never));
      buffer_.hold();
      return piece;
    });
  }

  void write(std::string_view piece) override {
    checkpoint();
    this_task::throw_if_cancelled();
    unless_gone([&] { socket_.write({&piece, 1}, stall_timeout_); });
  }

 private:
  template <class Step>
  static auto unless_gone(Step step) -> decltype(step()) {
    try {
      return step();
    } catch (const std::system_error&) {
      throw Cancelled();
    }
  }

  net::Socket& socket_;
  std::string unread_;
  const Duration stall_timeout_;
  bool has_read_ = false;
  net::IoBuffer buffer_;
};

}  // namespace weft::http1
