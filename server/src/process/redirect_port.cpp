#include "process/redirect_port.hpp"

#include "process/resources.hpp"
#include "serving/describe.hpp"
#include "weft/scheduler.hpp"

namespace weft::server {
namespace {

std::string https_url_of(const Request& request, std::uint16_t own_port, std::uint16_t port) {
  const std::string_view asked = request.host();
  const std::string_view host = asked.ends_with(']') ? asked : asked.substr(0, asked.rfind(':'));
  // Whatever has mapped port 80 to this one, such as a load balancer, maps 443 too.
  if (own_port != 80 && (asked == host || asked.ends_with(":80"))) port = 443;
  if (host.empty()) throw http::malformed("a redirect to https needs the Host header");
  std::string url = "https://" + std::string(host);
  if (port != 443) url += ':' + std::to_string(port);
  const http::Target& target = http::RequestContext::of(request).head().target;
  url += target.encoded_path();
  if (!target.query().empty()) (url += '?') += target.query();
  return url;
}

}  // namespace

RedirectPort::RedirectPort(const config::Address& address, std::uint16_t https_port,
                           const config::Settings& settings, Registry& registry)
    : RedirectPort(listen_on(address, "tls.redirect_from"), address, https_port, settings,
                   registry) {}

RedirectPort::RedirectPort(net::Acceptor acceptor, config::Address address,
                           std::uint16_t https_port, const config::Settings& settings,
                           Registry& registry)
    : address_(std::move(address)),
      endpoint_(acceptor.local_endpoint()),
      https_port_(https_port),
      registry_(registry),
      pipeline_(table_for(settings), registry, &net::MemoryBudget::of_process()),
      listener_(std::move(acceptor), pipeline_, 0) {
  logger().info("redirecting to https from ", endpoint_.to_string());
}

std::shared_ptr<RouteTable> RedirectPort::table_for(const config::Settings& settings) {
  auto routes = std::make_unique<Routes>();
  routes->any("/{to_https...}", [own_port = endpoint_.port(), port = https_port_](
                                    Request& request, Response& response) {
    response.status(308).header("Location", https_url_of(request, own_port, port));
  });
  return std::make_shared<RouteTable>(no_program_, Router::Extras{}, std::move(routes), settings,
                                      registry_);
}

void RedirectPort::reconfigure(const config::Settings& settings) {
  pipeline_.replace(table_for(settings));
}

void RedirectPort::run() noexcept try {
  detail::become_internal();
  TaskHandle<void> serving = spawn({.name = "redirect listener"}, [this] { listener_.run(); });
  drain_due_.acquire();
  serving.cancel();
  serving.join();
} catch (...) {
  if (!current_exception_is<Cancelled>())
    logger().error("tls.redirect_from is not served: ", describe_current_exception());
}

void RedirectPort::drain() noexcept {
  if (pipeline_.drain().begun()) return;
  pipeline_.drain().begin();
  drain_due_.release();
}

}  // namespace weft::server
