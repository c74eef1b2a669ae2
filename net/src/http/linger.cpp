#include "http/linger.hpp"

#include <algorithm>
#include <array>

namespace weft::http {

void linger(net::Socket& socket, const Service& service, Duration patience) {
  constexpr Duration quiet = std::chrono::seconds(2);
  socket.shutdown_write();
  std::array<char, 16 * 1024> dropped;
  for (TimePoint give_up = after(patience); Clock::now() < give_up;) {
    if (service.draining()) give_up = std::min(give_up, after(quiet));
    if (socket.read(dropped, std::min(give_up, after(quiet))).value_or(0) == 0) return;
  }
}

}  // namespace weft::http
