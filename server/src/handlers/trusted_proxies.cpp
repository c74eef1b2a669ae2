#include "handlers/trusted_proxies.hpp"

#include <arpa/inet.h>

#include "weft/http/fields.hpp"

namespace weft::server {
namespace {

// Some proxies add a port, as in 1.2.3.4:80 and [::1]:80.
std::optional<net::Endpoint> parse_hop(std::string_view text) {
  std::string_view ip = text;
  std::string_view port;
  if (const std::size_t close = text.find(']');
      text.starts_with('[') && close != std::string_view::npos) {
    ip = text.substr(1, close - 1);
    port = text.substr(close + 1);
  } else if (std::ranges::count(text, ':') == 1) {
    ip = text.substr(0, text.find(':'));
    port = text.substr(ip.size());
  }
  if (!port.empty() &&
      !(port.starts_with(':') && http::parse_number<std::uint16_t>(port.substr(1))))
    return std::nullopt;
  // Checked first, since Endpoint would throw.
  const std::string literal(ip);
  in6_addr binary{};
  if (inet_pton(ip.find(':') == std::string_view::npos ? AF_INET : AF_INET6, literal.c_str(),
                &binary) != 1)
    return std::nullopt;
  return net::Endpoint(literal, 0);
}

}  // namespace

http::ClientAddress TrustedProxies::client_of(const http::RequestHead& head) const {
  net::Endpoint nearest = head.peer;
  if (!networks_.contain(nearest)) return {nearest};
  const std::string all = http::joined(head.headers, "X-Forwarded-For", ",");
  for (std::string_view rest = all; !rest.empty() && networks_.contain(nearest);) {
    const std::size_t start = rest.rfind(',') + 1;
    const std::string_view entry = http::trimmed(rest.substr(start));
    rest = rest.substr(0, start == 0 ? 0 : start - 1);
    if (entry.empty()) continue;
    const std::optional<net::Endpoint> hop = parse_hop(entry);
    // What stands before it may be the client's own invention.
    if (!hop) return {nearest, false};
    nearest = *hop;
  }
  return {nearest};
}

}  // namespace weft::server
