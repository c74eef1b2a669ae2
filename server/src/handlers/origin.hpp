// The origins that a route lists.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "handlers/host_name.hpp"

namespace weft::server {

/// As browsers send it, which is without a last slash or the scheme's usual port.
inline std::string parse_origin(std::string_view text) {
  if (text == "*") return "*";
  std::string_view origin = text.substr(0, text.size() - (text.ends_with('/') ? 1 : 0));
  std::string_view authority = origin;
  const std::string_view scheme = http::take_until(authority, ':');
  const bool has_scheme = http::is_token(scheme) && authority.starts_with("//");
  if (has_scheme) authority.remove_prefix(2);
  const std::string_view host = without_port(authority);
  const std::string_view port = authority.substr(host.size());
  if (!has_scheme || !is_host_name(host) ||
      !(port.empty() ||
        (port.starts_with(':') && http::parse_number<std::uint16_t>(port.substr(1))))) {
    throw std::invalid_argument(
        "expected * or an origin such as https://app.test, with no path or wildcard, got \"" +
        std::string(text) + '"');
  }
  if ((http::iequals(scheme, "https") && port == ":443") ||
      (http::iequals(scheme, "http") && port == ":80"))
    origin.remove_suffix(port.size());
  return std::string(origin);
}

}  // namespace weft::server
