#include "weft/net/socket.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "socket/system_calls.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::net {
namespace {

using Direction = PolledFile::Direction;

Endpoint endpoint_from(int (*get)(int, sockaddr*, socklen_t*), int descriptor) {
  sockaddr_in6 storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof(storage);
  if (get(descriptor, address, &size) != 0) throw_system_error("socket address");
  return {address, size};
}

int unacknowledged_bytes(int descriptor) noexcept {
  int bytes = 0;
  ioctl(descriptor, SIOCOUTQ, &bytes);
  return bytes;
}

}  // namespace

Socket Socket::connect(const Endpoint& server) {
  this_task::throw_if_cancelled();
  const int descriptor =
      ::socket(server.data()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0) throw_system_error("socket");
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));

  const auto try_connect = [&] {
    return attempt([&] { return ::connect(descriptor, server.data(), server.size()); });
  };
  ssize_t result = try_connect();  // First, since epoll takes an unconnected socket for hung up.
  Socket socket(descriptor, PolledFile::Placement::here);
  while (result == -EINPROGRESS || result == -EALREADY) {
    socket.file_.wait(Direction::write);
    result = try_connect();
  }
  if (result < 0) throw_system_error("connect", static_cast<int>(-result));
  return socket;
}

std::optional<std::size_t> Socket::try_read(std::span<char> buffer) {
  const ssize_t result =
      attempt([&] { return recv(descriptor(), buffer.data(), buffer.size(), 0); });
  if (result < 0 && result != -EAGAIN) {
    drained_ = false;
    throw_system_error("read", static_cast<int>(-result));
  }
  // A short read saves the call that would fail. An end of input behind it keeps the file ready.
  drained_ = result != 0 && result < std::ssize(buffer);
  if (result < 0) return std::nullopt;
  return result;
}

std::optional<std::size_t> Socket::read(std::span<char> buffer, TimePoint timeout) {
  // A peer that never pauses must not keep a task from its deadline, or others from their turn.
  checkpoint();
  this_task::throw_if_cancelled();
  for (;;) {
    const bool in_time = !drained_ || file_.wait(Direction::read, timeout);
    // Input that came while this process was too busy to poll is not the peer's delay.
    const std::optional<std::size_t> size = try_read(buffer);
    if (size || !in_time) return size;
  }
}

std::size_t Socket::try_write(std::span<const std::string_view> pieces) {
  ssize_t result = 0;
  if (pieces.size() == 1) {
    result = attempt(
        [&] { return send(descriptor(), pieces[0].data(), pieces[0].size(), MSG_NOSIGNAL); });
  } else {
    std::array<iovec, max_pieces> vectors;
    msghdr message{.msg_iov = vectors.data(), .msg_iovlen = std::min(pieces.size(), max_pieces)};
    for (std::size_t index = 0; index < message.msg_iovlen; ++index) {
      vectors[index] = {const_cast<char*>(pieces[index].data()), pieces[index].size()};
    }
    result = attempt([&] { return sendmsg(descriptor(), &message, MSG_NOSIGNAL); });
  }
  if (result == -EAGAIN) return 0;
  if (result < 0) throw_system_error("write", static_cast<int>(-result));
  return result;
}

void Socket::write(std::span<std::string_view> pieces, Duration stall_timeout) {
  for (std::size_t written = 0;;) {
    while (!pieces.empty() && written >= pieces.front().size()) {
      written -= pieces.front().size();
      pieces = pieces.subspan(1);
    }
    if (pieces.empty()) return;
    pieces.front().remove_prefix(written);
    written = try_write(pieces);
    if (written == 0) await_room(stall_timeout);
  }
}

// The kernel reports room only once a third of its buffer is free, which may be megabytes. A slow
// reader's progress shows in the queue's length long before that.
void Socket::await_room(Duration stall_timeout) {
  constexpr int looks = 4;
  int queued = unacknowledged_bytes(descriptor());
  for (int stalls = 0; !file_.wait(Direction::write, after(stall_timeout / looks));) {
    const int before = std::exchange(queued, unacknowledged_bytes(descriptor()));
    stalls = queued < before ? 0 : stalls + 1;
    if (stalls == looks) throw_system_error("write", ETIMEDOUT);
  }
}

void Socket::shutdown_write() noexcept { shutdown(descriptor(), SHUT_WR); }

void Socket::reset_on_close() noexcept {
  const linger none{.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor(), SOL_SOCKET, SO_LINGER, &none, sizeof(none));
}

Endpoint Socket::local_endpoint() const { return endpoint_from(getsockname, descriptor()); }

Endpoint Socket::remote_endpoint() const { return endpoint_from(getpeername, descriptor()); }

}  // namespace weft::net
