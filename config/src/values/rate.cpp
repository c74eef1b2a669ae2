#include "text/strings.hpp"
#include "weft/config/codec.hpp"

namespace weft::config::detail {

Rate parse_rate(std::string_view text) {
  if (equal_ignoring_case(text, "off")) return {};
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) throw BadValue("it needs a / and a period");
  std::string period(trimmed(text.substr(slash + 1)));
  if (period.find_first_of("0123456789") == std::string::npos) period.insert(0, "1");
  const Rate rate{Codec<std::uint32_t>::parse(trimmed(text.substr(0, slash))),
                  Codec<std::chrono::nanoseconds>::parse(period)};
  if (rate.count == 0) throw BadValue("for no limit, write off");
  if (rate.period < std::chrono::milliseconds(1) || rate.period > std::chrono::hours(24)) {
    throw BadValue("the period must be from 1ms to 24h");
  }
  return rate;
}

std::string format_rate(Rate rate) {
  if (rate.count == 0) return "off";
  std::string period = Codec<std::chrono::nanoseconds>::format(rate.period);
  if (period.size() == 2 && period.starts_with('1')) period.erase(0, 1);
  return std::to_string(rate.count) + '/' + period;
}

}  // namespace weft::config::detail
