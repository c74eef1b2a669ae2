// The least that an epoll server can do for a WebSocket's message: recv and send, with no parsing.
// It returns the client's own frames, mask and all, so only the load test can talk to it.

#include <set>
#include <string_view>

#include "epoll_loop.hpp"

namespace {

std::set<int> subscribers;

void send_all(int connection, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return;
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

void answer(int connection) {
  static std::array<char, 128 * 1024> buffer;
  const ssize_t received = recv(connection, buffer.data(), buffer.size(), 0);
  if (received < 0 && errno == EAGAIN) return;
  if (received <= 0) {
    subscribers.erase(connection);
    close(connection);
    return;
  }
  const std::string_view bytes(buffer.data(), received);
  if (bytes.starts_with("GET /")) {
    send_all(connection, "HTTP/1.1 101 Switching Protocols\r\n\r\n");
    if (!bytes.starts_with("GET /room")) return;
    subscribers.insert(connection);
    return send_all(connection, "\x81\6joined");
  }
  if (!subscribers.contains(connection)) return send_all(connection, bytes);
  for (const int subscriber : subscribers) send_all(subscriber, bytes);
}

}  // namespace

int main(int argc, char** argv) { return serve(argc, argv, answer); }
