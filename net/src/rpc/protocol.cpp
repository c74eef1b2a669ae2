// The parts of the two protocols that need no protobuf. Those that do are in status.cpp.
#include "weft/rpc/protocol.hpp"

#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>

#include "rpc/base64.hpp"
#include "weft/http/syntax.hpp"
#include "weft/metrics/text.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::rpc {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::pair<char, Duration>, 6> timeout_units{
    {{'n', 1ns}, {'u', 1us}, {'m', 1ms}, {'S', 1s}, {'M', 1min}, {'H', 1h}}};

std::optional<Duration> times(std::string_view digits, std::size_t most_digits, Duration unit) {
  const auto count = http::parse_number<std::uint64_t>(digits);
  if (!count || digits.size() > most_digits) return std::nullopt;
  return *count < static_cast<std::uint64_t>(Duration::max() / unit)
             ? unit * static_cast<std::int64_t>(*count)
             : Duration::max();
}

}  // namespace

bool is_grpc(const Headers& headers) noexcept {
  std::string_view type = http::media_type(headers.get("Content-Type").value_or(""));
  return http::iequals(http::take_until(type, '+'), "application/grpc");
}

std::optional<Duration> timeout_of(Protocol protocol, const Headers& request) {
  const std::string_view name = protocol == Protocol::grpc ? "grpc-timeout" : "connect-timeout-ms";
  const std::optional<std::string_view> text = request.get(name);
  if (!text) return std::nullopt;
  std::optional<Duration> timeout;
  if (protocol == Protocol::connect) {
    timeout = times(*text, 10, 1ms);
  } else {
    for (const auto& [letter, unit] : timeout_units) {
      if (text->ends_with(letter)) timeout = times(text->substr(0, text->size() - 1), 8, unit);
    }
  }
  if (!timeout) throw Error(Code::invalid_argument, std::string(name) + " is not valid");
  return timeout;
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

std::string connect_error(const Error& error) {
  std::string code(error.code() == Code::cancelled ? "canceled" : name_of(error.code()));
  std::ranges::transform(code, code.begin(), http::to_lower);
  boost::json::object body{{"code", code}, {"message", detail::valid_utf8(error.what())}};
  boost::json::array details;
  for (const auto& [type, bytes] : error.details)
    details.push_back({{"type", type}, {"value", to_base64(bytes)}});
  if (!details.empty()) body["details"] = std::move(details);
  return boost::json::serialize(body);
}

}  // namespace weft::rpc
