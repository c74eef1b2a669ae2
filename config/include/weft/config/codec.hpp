#pragma once

// How each type of setting is read from text and written back. A program needs only schema.hpp.

#include <chrono>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/config/address.hpp"
#include "weft/config/byte_size.hpp"
#include "weft/config/rate.hpp"

namespace weft::config::detail {

/// Text that a setting refuses. what() is advice or empty, and never quotes the text, which may be
/// a secret.
class BadValue : public std::runtime_error {
 public:
  explicit BadValue(const std::string& advice = {}) : std::runtime_error(advice) {}
};

bool equal_ignoring_case(std::string_view left, std::string_view right);
/// "a, b or c".
std::string list_alternatives(const std::vector<std::string>& words);

bool parse_bool(std::string_view text);
std::int64_t parse_signed(std::string_view text);
std::uint64_t parse_unsigned(std::string_view text);
double parse_double(std::string_view text);
std::string format_double(double value);
/// The duration as a count of `tick`s.
std::int64_t parse_duration(std::string_view text, std::chrono::nanoseconds tick);
std::string format_duration(std::int64_t count, std::chrono::nanoseconds tick);
ByteSize parse_byte_size(std::string_view text);
Address parse_address(std::string_view text);
Rate parse_rate(std::string_view text);
std::string format_rate(Rate rate);

/// The forms of a value, for a JSON Schema. Any may be empty.
struct Syntax {
  std::string json_type = {};
  std::string pattern = {};
  std::vector<std::string> words = {};
  std::optional<std::pair<double, double>> range = {};
};

/// Each codec has `noun()`, which ends the phrase "expected ...", `syntax()`, `parse()`, which
/// throws BadValue, and `format()`, whose result parses back. One that can take a range names the
/// type `Bound`.
template <class T>
struct Codec;

template <>
struct Codec<bool> {
  static std::string noun() { return "true or false"; }
  static Syntax syntax() { return {"boolean", "true|false|yes|no|on|off"}; }
  static bool parse(std::string_view text) { return parse_bool(text); }
  static std::string format(bool value) { return value ? "true" : "false"; }
};

template <std::integral T>
struct Codec<T> {
  using Bound = T;
  static std::string noun() { return "a whole number"; }
  static Syntax syntax() { return {"integer", "[+-]?[0-9]+"}; }
  static T parse(std::string_view text) {
    if constexpr (std::is_signed_v<T>) {
      return narrow(parse_signed(text));
    } else {
      return narrow(parse_unsigned(text));
    }
  }
  static std::string format(T value) { return std::to_string(value); }

 private:
  static T narrow(std::integral auto wide) {
    if (!std::in_range<T>(wide)) throw BadValue();
    return static_cast<T>(wide);
  }
};

template <>
struct Codec<double> {
  using Bound = double;
  static std::string noun() { return "a number"; }
  static Syntax syntax() { return {"number", "[-+.0-9eE]+"}; }
  static double parse(std::string_view text) { return parse_double(text); }
  static std::string format(double value) { return format_double(value); }
};

template <>
struct Codec<std::string> {
  static std::string noun() { return "text"; }
  static Syntax syntax() { return {}; }
  static std::string parse(std::string_view text) { return std::string(text); }
  static std::string format(const std::string& value) { return value; }
};

template <>
struct Codec<std::filesystem::path> {
  static std::string noun() { return "a path"; }
  static Syntax syntax() { return {}; }
  static std::filesystem::path parse(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) throw BadValue("it holds a NUL character");
    return text;
  }
  static std::string format(const std::filesystem::path& value) { return value.string(); }
};

template <std::integral Rep, class Period>
struct Codec<std::chrono::duration<Rep, Period>> {
  using Bound = std::chrono::duration<Rep, Period>;
  static std::string noun() { return "a duration"; }
  static Syntax syntax() {
    return {"integer", "0|[+-]?([0-9.]+ ?(h|m|s|ms|us|ns) ?)+", {}, {{0, 0}}};
  }
  static Bound parse(std::string_view text) {
    const std::int64_t count = parse_duration(text, Bound(1));
    if (!std::in_range<Rep>(count)) throw BadValue("it is too long");
    return Bound(static_cast<Rep>(count));
  }
  static std::string format(Bound value) { return format_duration(value.count(), Bound(1)); }
};

template <std::floating_point Rep, class Period>
struct Codec<std::chrono::duration<Rep, Period>> : Codec<std::chrono::nanoseconds> {
  using Bound = std::chrono::duration<Rep, Period>;
  static std::string format(Bound value) {
    return Codec<std::chrono::nanoseconds>::format(
        std::chrono::round<std::chrono::nanoseconds>(value));
  }
};

template <>
struct Codec<ByteSize> {
  using Bound = ByteSize;
  static std::string noun() { return "a size"; }
  static Syntax syntax() { return {"integer", "[0-9.]+ ?(B|[kKMGT](iB|i|B))?"}; }
  static ByteSize parse(std::string_view text) { return parse_byte_size(text); }
  static std::string format(ByteSize value) { return to_string(value); }
};

template <>
struct Codec<Address> {
  static std::string noun() { return "an address such as 127.0.0.1:8080, [::1]:8080 or :8080"; }
  static Syntax syntax() { return {.pattern = ".*:[0-9]+"}; }
  static Address parse(std::string_view text) { return parse_address(text); }
  static std::string format(const Address& value) { return to_string(value); }
};

template <>
struct Codec<std::optional<Address>> {
  static std::string noun() { return "off or " + Codec<Address>::noun(); }
  static Syntax syntax() { return {.pattern = "off|" + Codec<Address>::syntax().pattern}; }
  static std::optional<Address> parse(std::string_view text) {
    // A tool that reads YAML 1.1 rewrites off as false.
    if (equal_ignoring_case(text, "off") || equal_ignoring_case(text, "false")) return std::nullopt;
    return parse_address(text);
  }
  static std::string format(const std::optional<Address>& value) {
    return value ? to_string(*value) : "off";
  }
};

template <>
struct Codec<Rate> {
  static std::string noun() { return "off or a rate such as 100/s, 600/m or 5/10s"; }
  static Syntax syntax() { return {.pattern = "off|[0-9]+ ?/ ?[0-9.hms]+"}; }
  static Rate parse(std::string_view text) { return parse_rate(text); }
  static std::string format(Rate value) { return format_rate(value); }
};

template <class T>
concept Ranged = requires { typename Codec<T>::Bound; };

template <Ranged T>
struct Codec<std::optional<T>> {
  using Bound = T;
  std::string none = "auto";  ///< The word for no value.

  [[nodiscard]] std::string noun() const { return none + " or " + Codec<T>::noun(); }
  [[nodiscard]] Syntax syntax() const {
    Syntax forms = Codec<T>::syntax();
    forms.words.push_back(none);
    return forms;
  }
  [[nodiscard]] std::optional<T> parse(std::string_view text) const {
    // A tool that reads YAML 1.1 rewrites off as false.
    if (equal_ignoring_case(text, none) || (none == "off" && equal_ignoring_case(text, "false")))
      return std::nullopt;
    return Codec<T>::parse(text);
  }
  [[nodiscard]] std::string format(const std::optional<T>& value) const {
    return value ? Codec<T>::format(*value) : none;
  }
};

template <class T>
  requires std::is_enum_v<T>
struct Codec<T> {
  std::vector<std::string> names;
  std::vector<T> values;  ///< In step with `names`.

  [[nodiscard]] std::string noun() const { return list_alternatives(names); }
  [[nodiscard]] Syntax syntax() const { return {.words = names}; }
  [[nodiscard]] T parse(std::string_view text) const {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (equal_ignoring_case(text, names[i])) return values[i];
    }
    throw BadValue();
  }
  [[nodiscard]] std::string format(T value) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] == value) return names[i];
    }
    return {};
  }
};

}  // namespace weft::config::detail
