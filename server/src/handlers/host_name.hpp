// The name in a request's Host.
#pragma once

#include <string_view>

#include "weft/http/syntax.hpp"

namespace weft::server {

/// Also without a last dot: `b.test` of `b.test.:8080`, and `[::1]` of `[::1]:8080`.
constexpr std::string_view without_port(std::string_view host) noexcept {
  host = host.substr(0, host.find(':', host.starts_with('[') ? host.find(']') : 0));
  if (host.ends_with('.')) host.remove_suffix(1);
  return host;
}

/// Whether it is spelled as a DNS name, or as an IP address is in a URL.
inline bool is_host_name(std::string_view name) noexcept {
  static constexpr http::Alphabet dns("-_.");
  static constexpr http::Alphabet ipv6(":.");
  if (name.starts_with('[') && name.ends_with(']'))
    return ipv6.spells(name.substr(1, name.size() - 2));
  return !name.empty() && !name.starts_with('.') && !name.ends_with('.') && dns.spells(name);
}

}  // namespace weft::server
