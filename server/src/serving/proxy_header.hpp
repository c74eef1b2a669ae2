// The header of the PROXY protocol, versions 1 and 2, by which a load balancer names its client.
#pragma once

#include <optional>
#include <string_view>

#include "weft/net/endpoint.hpp"

namespace weft::server {

struct ProxyHeader {
  /// Enough for a line of version 1, and for version 2 up to the end of its IP addresses.
  static constexpr std::size_t most_needed = 107;

  /// With the TLVs of version 2, which may go on beyond the bytes that were parsed.
  std::size_t size = 0;
  /// Empty if the balancer speaks for itself, or for a client that has no TCP address.
  std::optional<net::Endpoint> client = {};

  friend bool operator==(const ProxyHeader&, const ProxyHeader&) = default;
};

/// Parses the first bytes of a connection. Empty if all of them belong to the header, and more are
/// needed. Throws `std::invalid_argument` if they cannot begin one.
std::optional<ProxyHeader> parse_proxy_header(std::string_view bytes);

}  // namespace weft::server
