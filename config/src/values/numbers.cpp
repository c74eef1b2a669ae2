#include <array>
#include <charconv>
#include <cmath>

#include "text/strings.hpp"
#include "weft/config/codec.hpp"

namespace weft::config::detail {
namespace {

template <class Number>
Number parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) throw BadValue();

  // 010 is 8 in YAML 1.1 and 10 in YAML 1.2.
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') {
    throw BadValue("a leading zero could mean octal, so write it in decimal without one");
  }
  return value;
}

}  // namespace

bool parse_bool(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  throw BadValue();
}

std::int64_t parse_signed(std::string_view text) { return parse_number<std::int64_t>(text); }

std::uint64_t parse_unsigned(std::string_view text) { return parse_number<std::uint64_t>(text); }

double parse_double(std::string_view text) {
  const auto value = parse_number<double>(text);
  if (std::isnan(value)) throw BadValue();
  return value;
}

std::string format_double(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace weft::config::detail
