#include "serving/proxy_header.hpp"

#include <cstring>
#include <stdexcept>

#include "weft/http/syntax.hpp"

namespace weft::server {
namespace {

constexpr std::string_view v1_signature = "PROXY ";
constexpr std::string_view v2_signature{"\r\n\r\n\0\r\nQUIT\n", 12};

[[noreturn]] void refuse_header(const std::string& what) {
  throw std::invalid_argument("the PROXY header has " + what);
}

net::Endpoint v1_endpoint(std::string_view ip, std::string_view port, bool is_ipv6) {
  const auto number = http::parse_number<std::uint16_t>(port);
  if (!number || (port.size() > 1 && port.starts_with('0'))) refuse_header("a bad port");
  // Endpoint alone would take a zone, or stop at a NUL.
  if (ip.find_first_not_of("0123456789abcdefABCDEF.:") != std::string_view::npos ||
      (ip.find(':') != std::string_view::npos) != is_ipv6)
    refuse_header("a bad address");
  return {std::string(ip), *number};
}

std::optional<ProxyHeader> parse_v1(std::string_view bytes) {
  const std::size_t end = bytes.substr(0, ProxyHeader::most_needed).find("\r\n");
  if (end == std::string_view::npos) {
    if (bytes.size() >= ProxyHeader::most_needed) refuse_header("no end");
    return std::nullopt;
  }
  std::string_view rest = bytes.substr(0, end).substr(v1_signature.size());
  const std::string_view family = http::take_until(rest, ' ');
  if (family == "UNKNOWN") return ProxyHeader{.size = end + 2};
  if (family != "TCP4" && family != "TCP6") refuse_header("an unknown protocol");
  const std::string_view source = http::take_until(rest, ' ');
  const std::string_view destination = http::take_until(rest, ' ');
  const std::string_view source_port = http::take_until(rest, ' ');
  v1_endpoint(destination, rest, family == "TCP6");
  return ProxyHeader{.size = end + 2, .client = v1_endpoint(source, source_port, family == "TCP6")};
}

// The block holds both addresses and then both ports, in network order.
net::Endpoint v2_source(std::string_view block, bool is_ipv6) {
  if (is_ipv6) {
    sockaddr_in6 address{.sin6_family = AF_INET6};
    std::memcpy(&address.sin6_addr, block.data(), 16);
    std::memcpy(&address.sin6_port, block.data() + 32, 2);
    return {reinterpret_cast<const sockaddr*>(&address), sizeof(address)};
  }
  sockaddr_in address{.sin_family = AF_INET};
  std::memcpy(&address.sin_addr, block.data(), 4);
  std::memcpy(&address.sin_port, block.data() + 8, 2);
  return {reinterpret_cast<const sockaddr*>(&address), sizeof(address)};
}

std::optional<ProxyHeader> parse_v2(std::string_view bytes) {
  constexpr std::size_t fixed_size = 16;
  constexpr unsigned local = 0x20, proxied = 0x21;  // The version, and the command.
  constexpr unsigned tcp4 = 0x11, tcp6 = 0x21;      // The family, and the transport.
  if (bytes.size() < fixed_size) return std::nullopt;
  const auto byte = [bytes](std::size_t index) -> unsigned {
    return static_cast<unsigned char>(bytes[index]);
  };
  const unsigned command = byte(12);
  const unsigned protocol = byte(13);
  const std::size_t size = fixed_size + (byte(14) << 8U | byte(15));
  if (command == local) return ProxyHeader{.size = size};
  if (command != proxied) refuse_header("an unknown version or command");
  if (protocol >> 4U > 3 || (protocol & 0xFU) > 2) refuse_header("an unknown protocol");
  if (protocol != tcp4 && protocol != tcp6) return ProxyHeader{.size = size};

  const std::size_t addresses_end = fixed_size + (protocol == tcp6 ? 36 : 12);
  if (size < addresses_end) refuse_header("no room for its addresses");
  if (bytes.size() < addresses_end) return std::nullopt;
  return ProxyHeader{.size = size, .client = v2_source(bytes.substr(fixed_size), protocol == tcp6)};
}

}  // namespace

std::optional<ProxyHeader> parse_proxy_header(std::string_view bytes) {
  if (bytes.starts_with(v1_signature)) return parse_v1(bytes);
  if (bytes.starts_with(v2_signature)) return parse_v2(bytes);
  if (v1_signature.starts_with(bytes) || v2_signature.starts_with(bytes)) return std::nullopt;
  throw std::invalid_argument("the connection does not start with a PROXY header");
}

}  // namespace weft::server
