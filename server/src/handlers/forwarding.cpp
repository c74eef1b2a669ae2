#include "handlers/forwarding.hpp"

#include <algorithm>

#include "weft/http/fields.hpp"

namespace weft::server {
namespace {

// Many frameworks read _ as -, so a client could otherwise slip its own past the proxy's.
bool tells_of_origin(std::string_view name) noexcept {
  const auto fold = [](char letter) { return letter == '_' ? '-' : http::to_lower(letter); };
  const auto same = [&](std::string_view given, std::string_view known) {
    return std::ranges::equal(given, known, {}, fold);
  };
  return same(name.substr(0, 12), "x-forwarded-") || same(name, "forwarded") ||
         same(name, "x-real-ip");
}

}  // namespace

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

Headers forwarded_headers(const Request& request, bool trusted) {
  const Headers& given = request.headers();
  Headers out;
  http::RawFields::reserve_like(out, given);
  http::copy_end_to_end(given, out, [trusted](std::string_view name) {
    constexpr std::array<std::string_view, 5> replaced{"Host", "Expect", "Content-Length",
                                                       "X-Forwarded-For", "X-Request-Id"};
    return (trusted || !tells_of_origin(name)) &&
           std::ranges::none_of(replaced,
                                [name](std::string_view own) { return http::iequals(name, own); });
  });
  if (given.has_token("TE", "trailers")) http::add_unchecked(out, "TE", "trailers");
  const std::string earlier = trusted ? http::joined(given, "X-Forwarded-For", ", ") : "";
  http::add_unchecked(out, "X-Forwarded-For",
                      earlier.empty() ? request.peer().ip() : earlier + ", " + request.peer().ip());
  if (!out.contains("X-Forwarded-Proto"))
    http::add_unchecked(out, "X-Forwarded-Proto", request.tls() ? "https" : "http");
  if (!out.contains("X-Forwarded-Host"))
    http::add_unchecked(out, "X-Forwarded-Host", request.host());
  http::add_unchecked(out, "X-Request-Id", request.id());
  return out;
}

}  // namespace weft::server
