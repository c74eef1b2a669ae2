#include "weft/net/endpoint.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <stdexcept>

#include "socket/asio_endpoint.hpp"
#include "weft/net/host_port.hpp"

namespace weft::net {

Endpoint::Endpoint() noexcept { address_.sin6_family = AF_INET; }

Endpoint::Endpoint(const std::string& ip, std::uint16_t port) {
  boost::system::error_code error;
  const boost::asio::ip::address address = boost::asio::ip::make_address(ip, error);
  if (error) throw std::invalid_argument('"' + ip + "\" is not an IP address");
  *this = from_asio({address, port});
}

Endpoint::Endpoint(const sockaddr* address, std::size_t size) noexcept {
  std::memcpy(&address_, address, std::min(size, sizeof(address_)));
}

std::string Endpoint::ip() const {
  const boost::asio::ip::address address = to_asio(*this).address();
  if (address.is_v6() && !address.to_v6().is_v4_mapped()) return address.to_string();
  // A proxy asks for each request, and inet_ntop goes through sprintf.
  std::array<char, 16> text;
  char* end = text.data();
  const std::array<unsigned char, 16> bytes = as_ipv6();
  for (const unsigned char byte : std::span(bytes).last(4)) {
    end = std::to_chars(end, end + 3, byte).ptr;
    *end++ = '.';
  }
  return {text.data(), end - 1};
}

std::array<unsigned char, 16> Endpoint::as_ipv6() const noexcept {
  const boost::asio::ip::address address = to_asio(*this).address();
  return (address.is_v6() ? address.to_v6()
                          : make_address_v6(boost::asio::ip::v4_mapped, address.to_v4()))
      .to_bytes();
}

bool Endpoint::operator==(const Endpoint& other) const noexcept {
  return to_asio(*this) == to_asio(other);
}

bool Endpoint::is_localhost() const {
  const std::string text = ip();
  return text == "127.0.0.1" || text == "::1";
}

std::string Endpoint::to_string() const { return join_host_port(ip(), port()); }

}  // namespace weft::net
