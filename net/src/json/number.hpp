// A JSON number, converted straight from its digits so that it is rounded at most once.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace weft::detail::json {

class Number {
 public:
  /// Takes the longest number that starts at `start`, in a text that ends with some other byte.
  explicit Number(const char* start) noexcept {
    const char* next = start + (*start == '-' ? 1 : 0);
    const auto skip_digits = [&next] {
      const char* first = next;
      while (*next >= '0' && *next <= '9') ++next;
      return next != first;
    };
    if (*next == '0') {
      ++next;
    } else if (!skip_digits()) {
      return;
    }
    const char* integer_end = next;
    if (*next == '.') {
      ++next;
      if (!skip_digits()) return;
    }
    if (*next == 'e' || *next == 'E') {
      next += next[1] == '+' || next[1] == '-' ? 2 : 1;
      if (!skip_digits()) return;
    }
    text_ = {start, next};
    is_integer_ = next == integer_end;
  }

  /// Empty if there is no number.
  [[nodiscard]] std::string_view text() const noexcept { return text_; }
  /// Whether it has neither a fraction nor an exponent.
  [[nodiscard]] bool is_integer() const noexcept { return is_integer_; }

  /// False unless it is a whole number that fits, however it is spelled: 100, 100.0 or 1e2.
  template <std::integral T>
  bool to(T& value) const {
    if (is_integer_ && parse(text_, value)) return true;
    auto [digits, exponent] = decompose();
    if (digits.empty()) return parse("0", value);
    if (exponent < 0 || exponent > 20) return false;
    if (is_negative()) digits.insert(0, 1, '-');
    return parse(digits.append(exponent, '0'), value);
  }

  /// False if it is too large. One that is too small becomes zero.
  template <std::floating_point T>
  bool to(T& value) const {
    if (parse(text_, value)) return true;
    const auto [digits, exponent] = decompose();
    value = is_negative() ? -T(0) : T(0);
    return std::ssize(digits) + exponent <= 0;
  }

 private:
  /// The magnitude, as `digits` × 10^`exponent`, with no zero at either end of the digits.
  struct Decimal {
    std::string digits;
    std::int64_t exponent = 0;
  };

  template <class T>
  static bool parse(std::string_view text, T& value) noexcept {
    return std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
  }

  [[nodiscard]] bool is_negative() const noexcept { return text_[0] == '-'; }

  [[nodiscard]] Decimal decompose() const {
    const std::size_t mark = std::min(text_.find_first_of("eE"), text_.size());
    Decimal result{std::string(text_.substr(0, mark))};
    auto& [digits, exponent] = result;
    if (mark < text_.size()) {
      const std::string_view power = text_.substr(mark + (text_[mark + 1] == '+' ? 2 : 1));
      // An exponent that overflows 32 bits outweighs the digits of any body.
      std::int32_t parsed = power[0] == '-' ? INT32_MIN : INT32_MAX;
      parse(power, parsed);
      exponent = parsed;
    }
    if (const std::size_t point = digits.find('.'); point != std::string::npos) {
      digits.erase(point, 1);
      exponent -= static_cast<std::int64_t>(digits.size() - point);
    }
    digits.erase(0, digits.find_first_not_of("-0"));
    for (; digits.ends_with('0'); ++exponent) digits.pop_back();
    return result;
  }

  std::string_view text_;
  bool is_integer_ = false;
};

}  // namespace weft::detail::json
