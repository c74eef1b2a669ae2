#pragma once

#include <array>
#include <string>
#include <vector>

#include "weft/net/endpoint.hpp"

namespace weft::server {

/// A set of IP networks.
class Networks {
 public:
  /// Each is an address, or one with a prefix length. Throws `std::invalid_argument`.
  explicit Networks(const std::vector<std::string>& texts);

  [[nodiscard]] bool contain(const net::Endpoint& peer) const noexcept;
  /// Whether each of the other's networks lies within one of these.
  [[nodiscard]] bool cover(const Networks& other) const noexcept;

 private:
  struct Network {
    std::array<unsigned char, 16> address;
    unsigned bits;

    [[nodiscard]] bool has(const std::array<unsigned char, 16>& other) const noexcept;
  };
  std::vector<Network> networks_;
};

}  // namespace weft::server
