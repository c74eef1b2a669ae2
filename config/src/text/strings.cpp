#include "text/strings.hpp"

#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "weft/config/codec.hpp"

namespace weft::config {
namespace {

std::string escaped(std::string_view text) {
  YAML::Emitter emitter;
  emitter << YAML::DoubleQuoted << std::string(text);
  return emitter.c_str();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view white_space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 120;
  return escaped(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

std::string printable(std::string_view text) {
  const bool has_control = std::ranges::any_of(text, [](unsigned char byte) { return byte < ' '; });
  return has_control || text.empty() ? escaped(text) : std::string(text);
}

bool detail::equal_ignoring_case(std::string_view left, std::string_view right) {
  return left.size() == right.size() && lower_case(left) == lower_case(right);
}

std::string detail::list_alternatives(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) {
    if (!list.empty()) list += &word == &words.back() ? " or " : ", ";
    list += word;
  }
  return list;
}

}  // namespace weft::config
