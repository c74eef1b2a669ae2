#pragma once

#include <atomic>

#include "weft/http/server_connection.hpp"
#include "weft/net/acceptor.hpp"
#include "weft/scheduler/detail/list.hpp"

namespace weft::server {

class Listener;

/// All that an idle connection consists of: it has no task, no stack and no buffer. Input starts a
/// task on it, which serves until no request remains and then hands it back to the poller.
///
/// Only that task closes it. To time it out, the listener feigns input, and the task finds none.
class Connection final : public ReadinessHandler, public detail::ListNode<Connection> {
 public:
  Connection(Listener& listener, net::Acceptor::Accepted accepted) noexcept;

  void on_readable(TimePoint ready_at) noexcept override;

  [[nodiscard]] PolledFile& file() noexcept { return http_.link().socket.file(); }
  /// Makes every read and write fail, in whichever task. Any thread may call it.
  void sever() noexcept { shutdown(http_.link().socket.descriptor(), SHUT_RDWR); }
  // Relaxed: they publish nothing, and a stale value costs the listener a needless nudge at most.
  [[nodiscard]] TimePoint idle_since() const noexcept {
    return served_at_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool has_served() const noexcept {
    return idle_since() != http_.link().accepted_at;
  }

 private:
  bool shake_hands() noexcept;

  Listener& listener_;
  http::ServerConnection http_;
  std::atomic<TimePoint> served_at_{http_.link().accepted_at};
};

}  // namespace weft::server
