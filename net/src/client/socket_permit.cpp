#include "client/socket_permit.hpp"

#include <utility>

#include "weft/client/hosting.hpp"

namespace weft::client {
namespace {

constinit net::SharedLimit sockets(9, INT64_MAX);
constinit std::atomic<std::size_t> shares{0};

struct EndShare {
  void operator()(const net::SharedLimit::Share* share) const noexcept {
    if (is_counted) --shares;
    delete share;
  }

  bool is_counted = true;
};

}  // namespace

bool any_client_exists() noexcept { return shares > 0; }

void set_socket_limit(std::size_t most) noexcept {
  sockets.set_limit(static_cast<std::int64_t>(most));
}

bool sockets_are_scarce() noexcept { return sockets.taken() > sockets.limit() / 2; }

SocketPermit::Share SocketPermit::new_share() {
  ++shares;
  return {new net::SharedLimit::Share{0}, EndShare{}};
}

void SocketPermit::stop_counting(const Share& share) noexcept {
  if (std::exchange(std::get_deleter<EndShare>(share)->is_counted, false)) --shares;
}

SocketPermit::~SocketPermit() {
  if (share_) sockets.give(*share_, 1);
}

bool SocketPermit::try_take(const Share& share) noexcept {
  if (!sockets.try_take(*share, 1)) return false;
  share_ = share;
  return true;
}

}  // namespace weft::client
