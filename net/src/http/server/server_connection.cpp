#include "weft/http/server_connection.hpp"

#include "http/http1/session.hpp"
#include "http/http1/upgraded_socket.hpp"
#include "http/http2/server.hpp"
#include "http/linger.hpp"
#include "socket/pool.hpp"

namespace weft::http {
namespace {

void serve_upgraded(ClientLink& link, http1::SessionEnd& end) noexcept {
  link.socket.probe_when_silent();  // No timeout applies from here on.
  link.socket.file().cancel_handler_on_reset(true);
  try {
    http1::UpgradedSocket upgraded(link.socket, std::move(end.unread),
                                   link.service.limits().stall_timeout);
    end.takeover->serve(upgraded);
  } catch (...) {
    link.socket.reset_on_close();  // The client must not take the stream for whole.
    return;
  }
  end.takeover.reset();
  linger(link, std::chrono::seconds(30));
}

}  // namespace

ServerConnection::ServerConnection(ClientLink link) noexcept : link_(std::move(link)) {}
ServerConnection::~ServerConnection() = default;

ServerConnection::Result ServerConnection::serve(TimePoint& ready_at) noexcept try {
  if (http2_) return serve_http2({}, ready_at);
  using Kind = http1::SessionEnd::Kind;
  auto& sessions = net::Pool<http1::Session, 256>::instance();
  std::unique_ptr<http1::Session> session = sessions.take();
  http1::SessionEnd end = session->serve(link_, ready_at, fresh_);
  sessions.give(std::move(session));
  switch (end.kind) {
    case Kind::nothing_came:
      return Result::nothing_came;
    case Kind::served:
      fresh_ = false;
      return Result::served;
    case Kind::close:
      break;
    case Kind::linger:
      linger(link_, end.patience);
      break;
    case Kind::upgrade:
      serve_upgraded(link_, end);
      break;
    case Kind::http2:
      http2_ = std::make_unique<http2::Server>(link_);
      return serve_http2(std::move(end.unread), ready_at);
  }
  return Result::close;
} catch (const std::bad_alloc&) {
  return Result::close;
}

ServerConnection::Result ServerConnection::serve_http2(std::string after_preface,
                                                       TimePoint& ready_at) noexcept {
  const TimePoint idle_before = http2_->idle_since();
  if (!http2_->serve(std::move(after_preface), ready_at)) return Result::close;
  ready_at = http2_->idle_since();
  return std::exchange(fresh_, false) || ready_at != idle_before ? Result::served
                                                                 : Result::nothing_came;
}

void ServerConnection::say_goodbye(bool hurry) noexcept {
  if (!http2_) return;
  http2_->close_when_served(hurry);
  http2_->serve({}, Clock::now());
}

}  // namespace weft::http
