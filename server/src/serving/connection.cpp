#include "serving/connection.hpp"

#include "serving/describe.hpp"
#include "serving/listener.hpp"
#include "weft/metrics/log.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::server {

Connection::Connection(Listener& listener, net::Acceptor::Accepted accepted) noexcept
    : listener_(listener), http_({std::move(accepted.socket), accepted.peer, listener.service()}) {}

void Connection::on_readable(TimePoint ready_at) noexcept {
  using Result = http::ServerConnection::Result;
  if (listener_.certificates() && !http_.link().socket.tls()) {
    if (!shake_hands()) return listener_.close(*this);
    ready_at = Clock::now();
  }
  for (;; checkpoint()) {
    const Result result = http_.serve(ready_at);
    if (result == Result::close) return listener_.close(*this);
    if (result == Result::served) {
      served_at_.store(ready_at, std::memory_order_relaxed);
    } else if (ready_at = Clock::now(); ready_at >= listener_.expiry(*this)) {
      http_.say_goodbye(false);
      return listener_.close(*this);
    }
    if (file().hand_over(*this)) return;
  }
}

bool Connection::shake_hands() noexcept {
  try {
    const Deadline deadline(listener_.expiry(*this));
    http_.link().socket.accept_tls(listener_.certificates()->current());
    return true;
  } catch (...) {
    listener_.service().note({http::Rejection::Reason::tls, 400, {}});
    logger().debug("no TLS with ", http_.link().peer.to_string(), ": ",
                   describe_current_exception());
    return false;
  }
}

}  // namespace weft::server
