#include "serving/connection.hpp"

#include "serving/listener.hpp"
#include "weft/http/http1.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::server {

void Connection::on_readable(TimePoint ready_at) noexcept {
  for (;; checkpoint()) {
    const http::VisitResult result =
        http::serve_http1({.socket = socket_,
                           .peer = peer_,
                           .service = listener_.service(),
                           .ready_at = ready_at,
                           .head_started = has_served() ? never : idle_since()});
    ready_at = Clock::now();
    if (result == http::VisitResult::served) {
      idle_since_.store(ready_at, std::memory_order_relaxed);
      has_served_.store(true, std::memory_order_relaxed);
    } else if (result == http::VisitResult::close || ready_at >= listener_.expiry(*this)) {
      return listener_.close(*this);
    }
    if (file().hand_over(*this)) return;
  }
}

}  // namespace weft::server
