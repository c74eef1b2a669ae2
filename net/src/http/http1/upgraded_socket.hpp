#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <string>
#include <system_error>

#include "socket/io_buffer.hpp"
#include "weft/http/upgraded_connection.hpp"
#include "weft/net/socket.hpp"

namespace weft::http1 {

/// A connection after its 101, with nothing left of HTTP.
class UpgradedSocket final : public http::UpgradedConnection {
 public:
  /// `unread` came behind the request.
  UpgradedSocket(net::Socket& socket, std::string unread, Duration stall_timeout) noexcept
      : socket_(socket), unread_(std::move(unread)), stall_timeout_(stall_timeout) {
    unread_charge_.resize(unread_.size());
  }

  std::string_view receive(bool may_pause) override {
    if (!std::exchange(has_read_, true) && !unread_.empty()) return unread_;
    release_input();
    const auto piece = buffer_.fill(socket_, may_pause ? never : after(stall_timeout_));
    if (!piece) throw std::system_error(std::make_error_code(std::errc::timed_out));
    buffer_.hold();
    return net::as_text(*piece);
  }

  void release_input() noexcept override {
    if (!unread_.empty()) std::string().swap(unread_);
    unread_charge_.clear();
    buffer_.release();
  }

  [[nodiscard]] bool peer_has_closed() const noexcept override {
    pollfd wanted{.fd = socket_.descriptor(), .events = POLLRDHUP};
    return poll(&wanted, 1, 0) > 0;
  }

  bool try_send(std::span<std::string_view> pieces) override {
    for (;;) {
      while (!pieces.empty() && pieces.front().empty()) pieces = pieces.subspan(1);
      if (pieces.empty()) return socket_.try_flush();
      std::size_t written = socket_.try_write(pieces);
      if (written == 0) return false;
      for (std::string_view& piece : pieces) {
        const std::size_t taken = std::min(written, piece.size());
        piece.remove_prefix(taken);
        written -= taken;
      }
    }
  }

  void await_room() override { socket_.await_room(stall_timeout_); }
  void end_output() noexcept override { socket_.shutdown_write(); }

  void sever() noexcept override {
    socket_.reset_on_close();
    shutdown(socket_.descriptor(), SHUT_RDWR);
  }

 private:
  net::Socket& socket_;
  std::string unread_;
  net::Charge unread_charge_;
  const Duration stall_timeout_;
  bool has_read_ = false;
  net::IoBuffer buffer_;
};

}  // namespace weft::http1
