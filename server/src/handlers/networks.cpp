#include "handlers/networks.hpp"

#include <algorithm>
#include <stdexcept>

#include "weft/http/syntax.hpp"

namespace weft::server {

Networks::Networks(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    std::string_view length = text;
    const std::string address(http::take_until(length, '/'));
    const unsigned most = address.find(':') == std::string::npos ? 32 : 128;
    const unsigned bits =
        address == text ? most : http::parse_number<unsigned>(length).value_or(most + 1);
    if (bits > most)
      throw std::invalid_argument("the length after the / must be from 0 to " +
                                  std::to_string(most) + ", in \"" + text + '"');
    networks_.push_back({net::Endpoint(address, 0).as_ipv6(), 128 - most + bits});
  }
}

bool Networks::Network::has(const std::array<unsigned char, 16>& other) const noexcept {
  const unsigned whole = bits / 8;
  return std::equal(other.begin(), other.begin() + whole, address.begin()) &&
         (whole == 16 || (other[whole] ^ address[whole]) >> (8 - bits % 8) == 0);
}

bool Networks::contain(const net::Endpoint& peer) const noexcept {
  return std::ranges::any_of(networks_,
                             [&](const Network& network) { return network.has(peer.as_ipv6()); });
}

bool Networks::cover(const Networks& other) const noexcept {
  return std::ranges::all_of(other.networks_, [this](const Network& inner) {
    return std::ranges::any_of(networks_, [&](const Network& outer) {
      return outer.bits <= inner.bits && outer.has(inner.address);
    });
  });
}

}  // namespace weft::server
