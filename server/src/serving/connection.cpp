#include "serving/connection.hpp"

#include "serving/describe.hpp"
#include "serving/listener.hpp"
#include "weft/http/serve.hpp"
#include "weft/metrics/log.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::server {

void Connection::on_readable(TimePoint ready_at) noexcept {
  if (listener_.certificates() && !socket_.tls()) {
    if (!shake_hands()) return listener_.close(*this);
    ready_at = Clock::now();
  }
  for (;; checkpoint()) {
    const http::VisitResult result = http::serve({.socket = socket_,
                                                  .peer = peer_,
                                                  .service = listener_.service(),
                                                  .ready_at = ready_at,
                                                  .accepted_at = accepted_at_,
                                                  .fresh = !has_served()});
    if (result == http::VisitResult::served) {
      served_at_.store(ready_at, std::memory_order_relaxed);
    } else if (ready_at = Clock::now();
               result == http::VisitResult::close || ready_at >= listener_.expiry(*this)) {
      return listener_.close(*this);
    }
    if (file().hand_over(*this)) return;
  }
}

bool Connection::shake_hands() noexcept {
  try {
    const Deadline deadline(listener_.expiry(*this));
    socket_.accept_tls(listener_.certificates()->current());
    return true;
  } catch (...) {
    listener_.service().note({http::Rejection::Reason::tls, 400, {}});
    logger().debug("no TLS with ", peer_.to_string(), ": ", describe_current_exception());
    return false;
  }
}

}  // namespace weft::server
