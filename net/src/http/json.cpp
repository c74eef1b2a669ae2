#include "weft/json.hpp"

#include "weft/metrics/text.hpp"

namespace weft {

boost::json::value read_json(Request& request) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view text = request.body();
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error(400, "the body is in UTF-16, and JSON must be in UTF-8");
  }
  boost::json::parse_options options;
  options.max_depth = 100;
  boost::system::error_code error;
  boost::json::value document = boost::json::parse(text, error, {}, options);
  if (error) throw Error(400, "the body is not valid JSON: " + error.message());
  return document;
}

void detail::JsonPlace::reject(std::string_view cause) const {
  std::string path;
  for (const JsonPlace* step = this; step->outer; step = step->outer) {
    path.insert(0, step->member.empty() ? '[' + std::to_string(step->index) + ']'
                                        : '.' + std::string(step->member));
  }
  // Boost's own texts end in the place in its source where they were thrown.
  throw Error(400, "the JSON body is not as expected at $" + path + ": " +
                       std::string(cause.substr(0, cause.find(" ["))));
}

void write_json(Response& response, const boost::json::value& document) {
  response.json({});
  boost::json::serializer serializer;
  serializer.reset(&document);
  std::array<char, 1024> buffer;
  while (!serializer.done()) response.body() += serializer.read(buffer.data(), buffer.size());
  if (std::ranges::any_of(response.body(), [](unsigned char byte) { return byte > 0x7F; })) {
    response.body() = detail::valid_utf8(response.body());
  }
}

}  // namespace weft
