// The least that an epoll server can do for a request: one recv, one send and no parsing.
// It takes each read for one whole request, so it cannot serve pipelined ones.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>

namespace {

// The date is fixed, and is there so that the reply is as long as the other servers'.
constexpr std::string_view reply =
    "HTTP/1.1 200 OK\r\n"
    "Date: Thu, 01 Jan 1970 00:00:00 GMT\r\n"
    "Content-Type: text/plain; charset=utf-8\r\n"
    "Content-Length: 13\r\n"
    "\r\n"
    "Hello, World!";

int or_exit(int result, const char* call) {
  if (result < 0) {
    std::perror(call);
    std::exit(EXIT_FAILURE);
  }
  return result;
}

int listen_on_loopback(std::uint16_t port) {
  const int listener = or_exit(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  const int on = 1;  // Accepted sockets inherit the option.
  or_exit(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  // The harness keeps the port bound, to reserve it.
  or_exit(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  or_exit(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
  or_exit(listen(listener, SOMAXCONN), "listen");
  return listener;
}

void watch(int epoll, int descriptor) {
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = descriptor}};
  or_exit(epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event), "epoll_ctl");
}

void accept_all(int epoll, int listener) {
  int connection = 0;
  while ((connection = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK)) >= 0) {
    watch(epoll, connection);
  }
}

void answer(int connection) {
  std::array<char, 4096> request;
  const ssize_t received = recv(connection, request.data(), request.size(), 0);
  if (received < 0 && errno == EAGAIN) return;
  if (received <= 0 || send(connection, reply.data(), reply.size(), MSG_NOSIGNAL) < 0) {
    close(connection);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: floor_server PORT\n", stderr);
    return EXIT_FAILURE;
  }
  const int listener = listen_on_loopback(static_cast<std::uint16_t>(std::stoi(argv[1])));
  const int epoll = or_exit(epoll_create1(0), "epoll_create1");
  watch(epoll, listener);

  std::array<epoll_event, 256> events;
  while (true) {
    const int ready = epoll_wait(epoll, events.data(), events.size(), -1);
    if (ready < 0 && errno == EINTR) continue;
    for (const epoll_event& event : std::span(events).first(or_exit(ready, "epoll_wait"))) {
      if (event.data.fd == listener) {
        accept_all(epoll, listener);
      } else {
        answer(event.data.fd);
      }
    }
  }
}
