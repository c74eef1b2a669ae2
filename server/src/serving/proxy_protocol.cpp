#include "serving/proxy_protocol.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace weft::server {
namespace {

[[noreturn]] void throw_cut_short() { throw std::runtime_error("the PROXY header is cut short"); }

void skip_bytes(net::Socket& socket, std::size_t count) {
  std::array<char, 1024> ignored;
  while (count > 0) {
    const auto size = socket.read(std::span(ignored).first(std::min(count, ignored.size())));
    if (size == 0U) throw_cut_short();
    count -= size.value_or(0);
  }
}

}  // namespace

// It peeks, since what follows the header must stay in the socket for TLS or HTTP.
std::optional<ProxyHeader> read_proxy_header(net::Socket& socket) {
  std::array<char, ProxyHeader::most_needed> bytes;
  for (std::size_t taken = 0;;) {
    const std::size_t seen = socket.peek(std::span(bytes).subspan(taken));
    if (seen == 0 && taken == 0) return std::nullopt;
    if (seen == 0) throw_cut_short();
    const std::optional<ProxyHeader> header = parse_proxy_header({bytes.data(), taken + seen});
    skip_bytes(socket, header ? header->size - taken : seen);
    if (header) return header;
    taken += seen;
  }
}

}  // namespace weft::server
