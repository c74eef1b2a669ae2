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

ServerConnection::Result ServerConnection::serve(TimePoint& ready_at) noexcept try {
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
      http2::Server(link_, ready_at).serve(std::move(end.unread));
      break;
  }
  return Result::close;
} catch (const std::bad_alloc&) {
  return Result::close;
}

}  // namespace weft::http
