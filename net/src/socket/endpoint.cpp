#include "weft/net/endpoint.hpp"

#include <algorithm>
#include <stdexcept>

#include "socket/asio_endpoint.hpp"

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
  if (address.is_v4() || !address.to_v6().is_v4_mapped()) return address.to_string();
  return make_address_v4(boost::asio::ip::v4_mapped, address.to_v6()).to_string();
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

std::string Endpoint::to_string() const {
  const std::string host = ip();
  return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' +
         std::to_string(port());
}

}  // namespace weft::net
