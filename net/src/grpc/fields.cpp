// The fields that need no protobuf. The others are in status.cpp.
#include "weft/grpc/fields.hpp"

#include <algorithm>
#include <array>

#include "grpc/timeout.hpp"
#include "weft/http/syntax.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::rpc {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::pair<char, Duration>, 6> timeout_units{
    {{'n', 1ns}, {'u', 1us}, {'m', 1ms}, {'S', 1s}, {'M', 1min}, {'H', 1h}}};

}  // namespace

bool is_grpc(const Headers& headers) noexcept {
  std::string_view type = headers.get("Content-Type").value_or("");
  if (type == "application/grpc") return true;
  type = http::media_type(type);
  return http::iequals(http::take_until(type, '+'), "application/grpc");
}

bool has_several_messages(std::string_view opening, std::uint64_t size) noexcept {
  constexpr std::size_t prefix_size = 5;
  if (opening.size() < prefix_size) return false;
  std::uint64_t first = 0;
  for (const unsigned char byte : opening.substr(1, prefix_size - 1)) first = first << 8U | byte;
  return size > prefix_size + first;
}

std::optional<Duration> grpc_timeout(const Headers& request) {
  constexpr std::string_view name = "grpc-timeout";
  const std::optional<std::string_view> text = request.get(name);
  if (!text) return std::nullopt;
  for (const auto& [letter, unit] : timeout_units) {
    if (text->ends_with(letter))
      return parse_timeout(name, text->substr(0, text->size() - 1), 8, unit);
  }
  reject_timeout(name);
}

void pass_on_deadline(Headers& request) {
  if (this_task::deadline() == never) return;
  const Duration left = std::max<Duration>(this_task::deadline() - Clock::now(), 1ns);
  for (const auto& [letter, unit] : timeout_units) {
    const std::int64_t count = (left - 1ns) / unit + 1;
    if (count < 100'000'000) return request.set("grpc-timeout", std::to_string(count) + letter);
  }
}

std::optional<Code> grpc_code(const Headers& in) noexcept {
  const std::optional<std::string_view> text = in.get("grpc-status");
  if (!text) return std::nullopt;
  const auto code = Code(http::parse_number<std::uint8_t>(*text).value_or(255));
  return code > Code::unauthenticated ? Code::unknown : code;
}

Code grpc_code_for_http(int status) noexcept {
  if (status == 400) return Code::internal;
  if (status == 401) return Code::unauthenticated;
  if (status == 403) return Code::permission_denied;
  if (status == 404) return Code::unimplemented;
  return status == 429 || (status >= 502 && status <= 504) ? Code::unavailable : Code::unknown;
}

}  // namespace weft::rpc
