// The least that an epoll server can do for a request: one recv, one send and no parsing.
// It takes each read for one whole request, so it cannot serve pipelined ones.

#include <string_view>

#include "epoll_loop.hpp"

namespace {

// The date is fixed, and is there so that the reply is as long as the other servers'.
constexpr std::string_view reply =
    "HTTP/1.1 200 OK\r\n"
    "Date: Thu, 01 Jan 1970 00:00:00 GMT\r\n"
    "Content-Type: text/plain; charset=utf-8\r\n"
    "Content-Length: 13\r\n"
    "\r\n"
    "Hello, World!";

void answer(int connection) {
  std::array<char, 4096> request;
  const ssize_t received = recv(connection, request.data(), request.size(), 0);
  if (received < 0 && errno == EAGAIN) return;
  if (received <= 0 || send(connection, reply.data(), reply.size(), MSG_NOSIGNAL) < 0) {
    close(connection);
  }
}

}  // namespace

int main(int argc, char** argv) { return serve(argc, argv, answer); }
