#include "weft/config/address.hpp"

#include <arpa/inet.h>

#include <array>

#include "weft/config/codec.hpp"
#include "weft/net/host_port.hpp"

namespace weft::config {
namespace {

using detail::BadValue;

/// The IP literal in its shortest form, so that equal addresses compare equal as text.
std::string canonical_ip(int family, std::string_view literal) {
  in6_addr binary{};
  if (literal.find('\0') != std::string_view::npos ||
      inet_pton(family, std::string(literal).c_str(), &binary) != 1) {
    throw BadValue("the host must be an IP address, localhost, or empty for all interfaces");
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family, &binary, text.data(), text.size());
}

std::string parse_host(std::string_view host) {
  if (host.empty()) return {};
  if (detail::equal_ignoring_case(host, "localhost")) return "127.0.0.1";
  if (host.starts_with('[') && host.ends_with(']')) {
    return canonical_ip(AF_INET6, host.substr(1, host.size() - 2));
  }
  if (host.find(':') != std::string_view::npos) {
    throw BadValue("write no scheme, and put an IPv6 host in brackets");
  }
  return canonical_ip(AF_INET, host);
}

std::uint16_t parse_port(std::string_view port) {
  try {
    return detail::Codec<std::uint16_t>::parse(port);
  } catch (const BadValue&) {
    throw BadValue("the port must be a number from 0 to 65535, with no leading zero");
  }
}

}  // namespace

Address detail::parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) {
    throw BadValue("it needs a colon and a port");
  }
  return {parse_host(text.substr(0, colon)), parse_port(text.substr(colon + 1))};
}

std::string to_string(const Address& address) {
  return net::join_host_port(address.host, address.port);
}

}  // namespace weft::config
