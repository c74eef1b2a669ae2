// One end of a TCP connection.
#pragma once

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <string>

namespace weft::net {

/// An IPv4 or IPv6 address and a port, without the weight of Asio's headers.
class Endpoint {
 public:
  /// 0.0.0.0:0.
  Endpoint() noexcept;
  /// Throws `std::invalid_argument` unless `ip` is an IP literal.
  Endpoint(const std::string& ip, std::uint16_t port);
  Endpoint(const sockaddr* address, std::size_t size) noexcept;

  /// An IPv4 client of an IPv6 listener is given as IPv4.
  [[nodiscard]] std::string ip() const;
  [[nodiscard]] std::uint16_t port() const noexcept { return ntohs(address_.sin6_port); }
  /// An IPv4 address is mapped, as `::ffff:1.2.3.4`.
  [[nodiscard]] std::array<unsigned char, 16> as_ipv6() const noexcept;
  /// Whether it is 127.0.0.1 or ::1. Service meshes forward outside traffic from 127.0.0.6.
  [[nodiscard]] bool is_localhost() const;
  /// `127.0.0.1:80` or `[::1]:80`.
  [[nodiscard]] std::string to_string() const;

  [[nodiscard]] const sockaddr* data() const noexcept {
    return reinterpret_cast<const sockaddr*>(&address_);
  }
  [[nodiscard]] socklen_t size() const noexcept {
    return address_.sin6_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  }

  bool operator==(const Endpoint& other) const noexcept;

 private:
  sockaddr_in6 address_{};  // Or a sockaddr_in, which has its family and port in the same place.
};

}  // namespace weft::net
