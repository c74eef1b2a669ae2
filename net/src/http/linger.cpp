#include "http/linger.hpp"

#include <algorithm>

#include "socket/io_buffer.hpp"

namespace weft::http {

void linger(ClientLink& link, Duration patience) noexcept {
  constexpr Duration quiet = std::chrono::seconds(2);
  constexpr std::size_t waiting_task = 8 * 1024;
  link.socket.shutdown_write();
  net::Charge charge(link.service.memory());
  // Without room it still takes what has come, which is all that most clients send.
  const Duration pause = charge.try_resize(waiting_task) ? quiet : Duration::zero();
  try {
    net::IoBuffer dropped;
    for (TimePoint give_up = after(patience); Clock::now() < give_up;) {
      if (link.service.drain().begun()) give_up = std::min(give_up, after(quiet));
      const auto bytes = dropped.fill(link.socket, std::min(give_up, after(pause)));
      if (!bytes || bytes->empty()) return;
    }
  } catch (...) {
    // It was only a courtesy.
  }
}

}  // namespace weft::http
