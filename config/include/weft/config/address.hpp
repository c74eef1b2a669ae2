// An address to listen on.
#pragma once

#include <cstdint>
#include <string>

namespace weft::config {

/// Where to listen, written `127.0.0.1:8080`, `[::1]:8080`, `localhost:8080` or `:8080`.
struct Address {
  std::string host;        ///< An IP literal without brackets, or empty for all interfaces.
  std::uint16_t port = 0;  ///< 0 asks for any free port.

  friend bool operator==(const Address&, const Address&) = default;
};

/// The address as a settings file has it, with an IPv6 host in brackets.
std::string to_string(const Address& address);

}  // namespace weft::config
