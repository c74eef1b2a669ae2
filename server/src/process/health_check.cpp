#include "process/health_check.hpp"

#include <array>
#include <iostream>

#include "weft/net/socket.hpp"
#include "weft/scheduler.hpp"

namespace weft::server {
namespace {

std::string ask_health(const net::Endpoint& admin) {
  const Deadline deadline(std::chrono::seconds(3));
  net::Socket socket = net::Socket::connect(admin);
  std::array<std::string_view, 1> request{"GET /healthz HTTP/1.0\r\n\r\n"};
  socket.write(request);
  std::string reply;
  std::array<char, 1024> buffer;
  while (reply.size() < buffer.size()) {
    const std::size_t size = socket.read(buffer).value();
    if (size == 0) break;
    reply.append(buffer.data(), size);
  }
  return reply.substr(0, reply.find('\r'));
}

}  // namespace

int check_health(const config::Address& admin) {
  const bool everywhere = admin.host.empty() || admin.host == "0.0.0.0" || admin.host == "::";
  const net::Endpoint endpoint(everywhere ? "127.0.0.1" : admin.host, admin.port);
  std::string outcome;
  try {
    outcome = run({.procs = 1, .thread_locals = ThreadLocals::shared},
                  [&] { return ask_health(endpoint); });
  } catch (const Cancelled&) {
    outcome = "no reply within 3 s";
  } catch (const std::exception& error) {
    outcome = error.what();
  }
  if (outcome.starts_with("HTTP/1.1 200 ")) return 0;
  std::cerr << "http://" << endpoint.to_string() << "/healthz: " << outcome << '\n';
  return 1;
}

}  // namespace weft::server
