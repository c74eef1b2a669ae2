// The listener and the edge-triggered loop that the floors share.
#pragma once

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

inline int or_exit(int result, const char* call) {
  if (result < 0) {
    std::perror(call);
    std::exit(EXIT_FAILURE);
  }
  return result;
}

inline int listen_on_loopback(std::uint16_t port) {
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

inline void watch(int epoll, int descriptor) {
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = descriptor}};
  or_exit(epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event), "epoll_ctl");
}

inline void accept_all(int epoll, int listener) {
  int connection = 0;
  while ((connection = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK)) >= 0) {
    watch(epoll, connection);
  }
}

/// Serves the port given as the argument, and calls `answer` for each connection that has input.
inline int serve(int argc, char** argv, void (*answer)(int connection)) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s PORT\n", argv[0]);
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
