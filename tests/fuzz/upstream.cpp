// Bytes from a server, through the client on HTTP/1.1 and on HTTP/2.
#include "targets.hpp"
#include "weft/client.hpp"
#include "weft/net/acceptor.hpp"
#include "weft/scheduler.hpp"

namespace weft::fuzz {
namespace {

void answer_with(net::Acceptor& acceptor, std::string_view bytes) {
  net::Socket socket = acceptor.accept().socket;
  socket.reset_on_close();  // Or a long run would use up the ports.
  std::array<char, 4096> request;
  try {
    socket.read(request);
    socket.write(std::span(&bytes, 1));
    socket.shutdown_write();
    while (socket.read(request) != 0U) {
    }
  } catch (const std::system_error&) {
    // The client has reset the connection.
  }
}

void call_a_server_that_says(std::string_view bytes) {
  net::Acceptor acceptor({"127.0.0.1", 0});
  TaskGroup server;
  server.go([&] { answer_with(acceptor, bytes); });
  const auto protocol =
      bytes.front() == '\0' ? ClientOptions::Protocol::http2 : ClientOptions::Protocol::http1;
  try {
    const Client client(
        acceptor.local_endpoint().to_string(),
        {.protocol = protocol, .timeout = std::chrono::milliseconds(200), .max_body_size = 256});
    const Reply reply = client.post("/", "text/plain", "a");
    require(reply.status >= 200 && reply.status <= 599 && reply.body.size() <= 256,
            "a reply is within bounds");
    for (const auto [name, value] : reply.headers)
      Headers().add(name, value);  // Or it could not be passed on.
  } catch (const CallError& error) {
    require(error.status() == 502 || error.status() == 504, "the fault is the server's");
  }
  server.cancel();
  server.wait();
}

}  // namespace

Target upstream() {
  using namespace std::string_literals;
  return {[](std::string_view input) {
            // Its own scheduler, since LeakSanitizer cannot see what a leftover task holds.
            run({.procs = 1, .max_threads = 1}, [&] { call_a_server_that_says(input); });
          },
          {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok",
           "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nT: 1\r\n\r\n",
           "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n1 \r\na\n1\nb\n0\n\n",
           "HTTP/1.1 103 X\n\nHTTP/1.1 200 OK\nContent-Length: 1, 1\nKeep-Alive: timeout=1\n\na",
           "HTTP/1.0 404 No\r\nConnection: close\r\n\r\nuntil the end",
           http2_frame(4, 0, 0, "") + http2_frame(1, 4, 1, "\x88") + http2_frame(0, 0, 1, "ok") +
               http2_frame(1, 5, 1, "\0\x01t\x01v"s),
           http2_frame(4, 0, 0, "") + http2_frame(1, 4, 1, "\x88") +
               http2_frame(7, 0, 0, "\0\0\0\x01\0\0\0\0"s)}};
}

}  // namespace weft::fuzz
