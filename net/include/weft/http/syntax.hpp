// The small rules of HTTP's grammar (RFC 9110).
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace weft::http {

/// A set of bytes: ASCII letters and digits, and `others`.
class Alphabet {
 public:
  consteval explicit Alphabet(std::string_view others) {
    for (int byte = '0'; byte <= '9'; ++byte) members_[byte] = true;
    for (int byte = 'a'; byte <= 'z'; ++byte) members_[byte] = members_[byte - 'a' + 'A'] = true;
    for (const char byte : others) members_[static_cast<unsigned char>(byte)] = true;
  }

  [[nodiscard]] bool spells(std::string_view text) const noexcept {
    return std::ranges::all_of(text, [this](unsigned char byte) { return members_[byte]; });
  }

 private:
  std::array<bool, 256> members_{};
};

constexpr char to_lower(char byte) noexcept {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

/// Whether the two differ in ASCII letter case at most.
constexpr bool iequals(std::string_view left, std::string_view right) noexcept {
  if (left.size() != right.size()) return false;
  for (std::size_t index = 0; index < left.size(); ++index) {
    if (left[index] != right[index] && to_lower(left[index]) != to_lower(right[index]))
      return false;
  }
  return true;
}

/// Without the spaces and tabs around it.
constexpr std::string_view trimmed(std::string_view text) noexcept {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

/// Removes and returns what comes before the first `separator`, and removes that too.
constexpr std::string_view take_until(std::string_view& text, char separator) noexcept {
  const std::string_view item = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(item.size() + 1, text.size()));
  return item;
}

/// `text/html` of `text/html; charset=utf-8`.
constexpr std::string_view media_type(std::string_view content_type) noexcept {
  return trimmed(take_until(content_type, ';'));
}

/// Empty unless all of `text` is a finite decimal number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) noexcept {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  if constexpr (std::is_floating_point_v<Number>) {
    if (!std::isfinite(number)) return std::nullopt;
  }
  return number;
}

bool is_token(std::string_view text) noexcept;
bool is_field_value(std::string_view text) noexcept;

/// `Not Found` for 404. Empty for a code that has no name.
std::string_view reason_phrase(int status) noexcept;

/// `Sun, 06 Nov 1994 08:49:37 GMT`.
using DateText = std::array<char, 40>;
std::string_view format_date(std::time_t time, DateText& text) noexcept;
/// That form, or either of the two older ones.
std::optional<std::time_t> parse_date(std::string_view text);

/// Escapes spaces, control characters and all beyond ASCII, which no URL may hold.
std::string escape_url(std::string_view url);

/// Escapes `%`, control characters and all beyond ASCII.
std::string escape_text(std::string_view text);

/// Undoes `%XX` escapes. Empty if one is incomplete.
std::optional<std::string> percent_decode(std::string_view text, bool plus_is_space = false);

}  // namespace weft::http
