#include "client/reply_framing.hpp"

#include "weft/http/syntax.hpp"

namespace weft::client {
namespace {

using http::iequals;
using http::take_until;
using http::trimmed;

std::optional<Duration> keep_alive_timeout(std::string_view parameters) noexcept {
  while (!parameters.empty()) {
    std::string_view value = take_until(parameters, ',');
    if (!iequals(trimmed(take_until(value, '=')), "timeout")) continue;
    if (const auto seconds = http::parse_number<std::uint32_t>(trimmed(value)))
      return std::chrono::seconds(*seconds);
  }
  return std::nullopt;
}

}  // namespace

ReplyFraming framing_of(Headers& reply) {
  ReplyFraming framing;
  bool repeats_length = false;
  for (auto [name, value] : reply) {
    if (iequals(name, "Content-Length")) {
      do {
        const auto length = http::parse_number<std::uint64_t>(trimmed(take_until(value, ',')));
        if (!length || framing.length.value_or(*length) != length)
          return {.problem = "its reply's Content-Length is not one number"};
        if (std::exchange(framing.length, length)) repeats_length = true;
      } while (!value.empty());
    } else if (iequals(name, "Transfer-Encoding")) {
      if (std::exchange(framing.chunked, true) || !iequals(value, "chunked"))
        return {.problem = "its reply has a transfer coding other than chunked"};
    } else if (iequals(name, "Keep-Alive")) {
      framing.kept_for = keep_alive_timeout(value);
    }
  }
  if (framing.chunked && framing.length)
    return {.problem = "its reply has both Content-Length and Transfer-Encoding"};
  if (repeats_length) reply.set("Content-Length", std::to_string(*framing.length));
  framing.closes = repeats_length || reply.has_token("Connection", "close");
  return framing;
}

}  // namespace weft::client
