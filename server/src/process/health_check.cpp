#include "process/health_check.hpp"

#include <iostream>

#include "weft/client.hpp"
#include "weft/net/endpoint.hpp"
#include "weft/scheduler.hpp"

namespace weft::server {
namespace {

int ask_health(const net::Endpoint& admin) {
  const Deadline deadline(std::chrono::seconds(3));
  return Client(admin.to_string()).get("/healthz").status;
}

}  // namespace

int check_health(const config::Address& admin) {
  const bool everywhere = admin.host.empty() || admin.host == "0.0.0.0" || admin.host == "::";
  const net::Endpoint endpoint(everywhere ? "127.0.0.1" : admin.host, admin.port);
  std::string outcome;
  try {
    const int status = run({.procs = 1, .thread_locals = ThreadLocals::shared},
                           [&] { return ask_health(endpoint); });
    if (status == 200) return 0;
    outcome = "the status is " + std::to_string(status);
  } catch (const Cancelled&) {
    outcome = "no reply within 3 s";
  } catch (const std::exception& error) {
    outcome = error.what();
  }
  std::cerr << "http://" << endpoint.to_string() << "/healthz: " << outcome << '\n';
  return 1;
}

}  // namespace weft::server
