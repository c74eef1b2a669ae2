#include "weft/json.hpp"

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

void detail::reject_json_shape(const std::exception& cause) {
  // Boost's own texts end in the place in its source where they were thrown.
  const std::string_view what = cause.what();
  throw Error(400, "the JSON body does not have the expected members and types: " +
                       std::string(what.substr(0, what.find(" ["))));
}

void write_json(Response& response, const boost::json::value& document) {
  response.json({});
  boost::json::serializer serializer;
  serializer.reset(&document);
  std::array<char, 1024> buffer;
  while (!serializer.done()) response.body() += serializer.read(buffer.data(), buffer.size());
}

}  // namespace weft
