// Telling clients apart.
#include "handlers/networks.hpp"
#include "weft/http/request_context.hpp"
#include "weft/server/middleware.hpp"

namespace weft {
namespace {

// One IPv6 customer has a whole /64.
std::string network_key(const Request& request) {
  const auto bytes = http::RequestContext::of(request).client().address.as_ipv6();
  constexpr std::array<unsigned char, 12> ipv4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (std::equal(ipv4_prefix.begin(), ipv4_prefix.end(), bytes.begin()))
    return "4" + std::string(bytes.begin() + ipv4_prefix.size(), bytes.end());
  return "6" + std::string(bytes.begin(), bytes.begin() + 8);
}

}  // namespace

RateLimitKey by_client_ip() { return network_key; }

RateLimitKey by_header(std::string name) {
  if (!http::is_token(name))
    throw std::invalid_argument('"' + name + "\" is not a valid header name");
  return [name = std::move(name)](const Request& request) {
    // With two values, a client could vary the one that the upstream ignores.
    const std::vector<std::string_view> values = request.headers().get_all(name);
    return values.size() == 1 && !values.front().empty() ? std::string("h").append(values.front())
                                                         : network_key(request);
  };
}

Middleware allow(const std::vector<std::string>& networks) {
  return [allowed = server::Networks(networks)](Request& request, Response&, Next next) {
    const http::ClientAddress client = http::RequestContext::of(request).client();
    if (!client.is_known || !allowed.contain(client.address)) throw Error(403);
    next();
  };
}

}  // namespace weft
