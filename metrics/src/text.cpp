#include "weft/metrics/text.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>
#include <stdexcept>

namespace weft::detail {

std::string valid_utf8(std::string_view text) {
  namespace utf = boost::nowide::utf;
  std::string valid;
  valid.reserve(text.size());
  for (const char *next = text.begin(), *start = next; next != text.end(); start = next) {
    const utf::code_point letter = utf::utf_traits<char>::decode(next, text.end());
    if (letter != utf::illegal && letter != utf::incomplete) {
      valid.append(start, next);
      continue;
    }
    valid += "\xEF\xBF\xBD";
    // The decoder also takes the byte that cut a sequence short, which may be a closing quote.
    if (next - start > 1 && !utf::utf_traits<char>::is_trail(next[-1])) --next;
  }
  return valid;
}

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '\\' || letter == '\n') {
      line += letter == '\n' ? "\\n" : "\\\\";
    } else if (byte < ' ' || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += letter;
    }
  }
  return line;
}

void check_metric_name(std::string_view name) {
  const auto digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto allowed = [digit](char letter) {
    return digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
  };
  if (name.empty() || digit(name[0]) || name.starts_with("__") ||
      !std::ranges::all_of(name, allowed)) {
    throw std::invalid_argument(fmt::format(
        "\"{}\" cannot name a metric or a label; use letters, digits and _, with a letter first",
        name));
  }
}

}  // namespace weft::detail
