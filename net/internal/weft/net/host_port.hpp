#pragma once

#include <cstdint>
#include <string>

namespace weft::net {

/// `host:80`, with an IPv6 host in brackets.
inline std::string join_host_port(const std::string& host, std::uint16_t port) {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return (is_ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

}  // namespace weft::net
