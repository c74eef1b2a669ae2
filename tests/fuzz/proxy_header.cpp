#include "serving/proxy_header.hpp"

#include <stdexcept>

#include "targets.hpp"

namespace weft::fuzz {
namespace {

// The reader parses ever longer prefixes, so each must agree with the first that gave a verdict.
void parse_each_prefix(std::string_view input) {
  std::optional<server::ProxyHeader> first;
  bool was_refused = false;
  for (std::size_t size = 1; size <= std::min<std::size_t>(input.size(), 200); ++size) {
    const std::vector<char> prefix(input.begin(),
                                   input.begin() + size);  // So that ASan sees its end.
    try {
      const auto header = server::parse_proxy_header({prefix.data(), size});
      require(!was_refused, "a refusal is final");
      require(header || size < server::ProxyHeader::most_needed, "the wait is bounded");
      require(!first || header == first, "later bytes do not change a header");
      require(first || !header || header->size >= size,
              "what was waited for is part of the header");
      first = header;
    } catch (const std::invalid_argument&) {
      require(!first, "later bytes do not spoil a header");
      was_refused = true;
    }
  }
}

std::string version2_header(char command, char protocol, std::size_t size) {
  return std::string("\r\n\r\n\0\r\nQUIT\n", 12) +
         std::string{command, protocol, 0, static_cast<char>(size)} + std::string(size, '\7') +
         "GET";
}

}  // namespace

Target proxy_header() {
  return {
      parse_each_prefix,
      {"PROXY TCP4 192.0.2.1 192.0.2.2 4000 443\r\nGET", "PROXY TCP6 2001:db8::1 ::1 1 65535\r\n",
       "PROXY UNKNOWN\r\n", version2_header(0x20, 0, 0), version2_header(0x21, 0x11, 20),
       version2_header(0x21, 0x21, 36)}};
}

}  // namespace weft::fuzz
