// Numbers with a unit: durations and sizes. Integer arithmetic keeps `0.1s` and `1.5MiB` exact.

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "text/strings.hpp"
#include "weft/config/codec.hpp"

namespace weft::config {
namespace {

using detail::BadValue;
using Wide = __uint128_t;

struct Unit {
  std::string_view name;
  std::uint64_t scale;
};

// Both tables list the units that are printed first, largest first, down to a scale of 1.
constexpr auto time_units = std::to_array<Unit>({{"h", 3'600'000'000'000},
                                                 {"m", 60'000'000'000},
                                                 {"s", 1'000'000'000},
                                                 {"ms", 1'000'000},
                                                 {"us", 1'000},
                                                 {"ns", 1},
                                                 {"\u00B5s", 1'000},
                                                 {"\u03BCs", 1'000}});
constexpr auto size_units = std::to_array<Unit>({{"TiB", 1ULL << 40U},
                                                 {"GiB", 1ULL << 30U},
                                                 {"MiB", 1ULL << 20U},
                                                 {"KiB", 1ULL << 10U},
                                                 {"B", 1},
                                                 {"", 1},
                                                 {"Ti", 1ULL << 40U},
                                                 {"Gi", 1ULL << 30U},
                                                 {"Mi", 1ULL << 20U},
                                                 {"Ki", 1ULL << 10U},
                                                 {"TB", 1'000'000'000'000},
                                                 {"GB", 1'000'000'000},
                                                 {"MB", 1'000'000},
                                                 {"KB", 1'000}});

constexpr std::string_view decimal_characters = "0123456789.";

std::string_view take_prefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

Wide scaled(std::string_view decimal, std::uint64_t scale) {
  constexpr std::size_t most_digits = 24;  // Times any unit, this still fits in a Wide.
  if (decimal.empty() || decimal == "." || std::ranges::count(decimal, '.') > 1) throw BadValue();
  if (decimal.size() > most_digits) throw BadValue("it has too many digits");
  Wide digits = 0;
  Wide divisor = 1;
  bool in_fraction = false;
  for (const char character : decimal) {
    if (character == '.') {
      in_fraction = true;
      continue;
    }
    digits = digits * 10 + (character - '0');
    if (in_fraction) divisor *= 10;
  }
  if (digits * scale % divisor != 0) throw BadValue("it is not a whole number of the least unit");
  return digits * scale / divisor;
}

/// Removes one number and its unit from the front of `text`, and returns their product.
Wide take_term(std::string_view& text, std::span<const Unit> units, const char* advice) {
  const std::string_view decimal = take_prefix(text, text.find_first_not_of(decimal_characters));
  const std::string_view name = trimmed(take_prefix(text, text.find_first_of(decimal_characters)));
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& known) { return detail::equal_ignoring_case(known.name, name); });
  if (unit == units.end()) throw BadValue(advice);
  return scaled(decimal, unit->scale);
}

}  // namespace

std::int64_t detail::parse_duration(std::string_view text, std::chrono::nanoseconds tick) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  if (text == "0") return 0;
  if (text.ends_with('M')) throw BadValue("M could mean months, so write minutes as m");

  const Wide longest = Wide{std::numeric_limits<std::int64_t>::max()} * tick.count();
  Wide total = 0;
  do {
    total += take_term(text, time_units, "the units are h, m, s, ms, us and ns, as in 1m30s");
    if (total > longest) throw BadValue("it is too long");
  } while (!text.empty());
  if (total % tick.count() != 0) {
    throw BadValue("it must be a multiple of " + format_duration(1, tick));
  }
  const auto count = static_cast<std::int64_t>(total / tick.count());
  return is_negative ? -count : count;
}

std::string detail::format_duration(std::int64_t count, std::chrono::nanoseconds tick) {
  if (count == 0) return "0s";
  std::string text = count < 0 ? "-" : "";
  Wide rest = (count < 0 ? -static_cast<Wide>(count) : static_cast<Wide>(count)) * tick.count();
  for (const Unit& unit : time_units) {
    if (rest < unit.scale) continue;
    text.append(std::to_string(static_cast<std::uint64_t>(rest / unit.scale))).append(unit.name);
    rest %= unit.scale;
  }
  return text;
}

ByteSize detail::parse_byte_size(std::string_view text) {
  const Wide bytes =
      take_term(text, size_units, "the units are B, KiB, MiB, GiB and TiB, or KB, MB, GB and TB");
  if (!text.empty()) throw BadValue("write one number and one unit");
  if (bytes > std::numeric_limits<std::uint64_t>::max()) throw BadValue("it is too large");
  return {static_cast<std::uint64_t>(bytes)};
}

std::string to_string(ByteSize size) {
  if (size.bytes == 0) return "0B";
  const Unit& unit = *std::ranges::find_if(
      size_units, [&](const Unit& known) { return size.bytes % known.scale == 0; });
  return std::to_string(size.bytes / unit.scale).append(unit.name);
}

}  // namespace weft::config
