// A JSON text: Weft and Boost.JSON agree on whether it is valid, whatever type it is read as, and
// what Weft writes reads back unchanged.
#include "weft/json.hpp"

#include <map>

#include "targets.hpp"

namespace weft::fuzz {
namespace {

struct Tree {
  std::optional<float> weight;
  std::optional<std::pair<std::int8_t, std::string>> label;
  std::map<std::string, std::variant<bool, std::uint64_t, std::string, std::vector<Tree>,
                                     std::vector<double>, std::map<std::string, Tree>>>
      parts;
};
BOOST_DESCRIBE_STRUCT(Tree, (), (weight, label, parts))

/// Empty if the text is refused.
template <class T>
std::string rewritten(std::string_view text, bool is_valid) {
  std::optional<T> result;
  try {
    detail::json::read_text(text, detail::json::decode_into(result));
  } catch (const Error& error) {
    const bool is_mismatch = std::string_view(error.what()).starts_with("the JSON body is not as");
    require(is_mismatch == is_valid, "just the invalid texts are called invalid");
    return {};
  }
  require(is_valid, "an invalid text is refused");
  detail::json::Writer writer;
  detail::json::encode(writer, *result);
  return std::string(writer.text());
}

bool is_json(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  boost::json::parse_options options;
  options.max_depth = 100;
  boost::system::error_code error;
  boost::json::parse(text, error, {}, options);
  return !error;
}

// Boost refuses or overflows on a long exponent, which the grammar allows.
bool has_long_exponent(std::string_view text) {
  for (std::size_t at = 0; (at = text.find_first_of("eE", at)) != std::string_view::npos; ++at) {
    const std::string_view next = text.substr(at + 1, 9);
    if (next.size() == 9 && next.find_first_not_of("+-0123456789") == std::string_view::npos)
      return true;
  }
  return false;
}

template <class T>
void check_json_as(std::string_view input) {
  const std::string once = rewritten<T>(input, is_json(input));
  require(once.empty() || rewritten<T>(once, is_json(once)) == once, "the output reads back");
}

}  // namespace

Target json() {
  return {[](std::string_view input) {
            if (has_long_exponent(input)) return;
            check_json_as<boost::json::value>(input);
            check_json_as<Tree>(input);
          },
          {R"({"weight":-1.5e3,"label":[-7,"\u00e9\ud83d\ude00\n"],"parts":{"a":true,"b":[0.1]}})",
           R"({"parts":{"a":[{"parts":{"\t":"\\"},"extra":[null,{}]}],"a":{"b":{"parts":{}}}}})",
           " [18446744073709551615, -0, 1E-400, false, \"\xC3\xA9\"]\r\n"}};
}

}  // namespace weft::fuzz
