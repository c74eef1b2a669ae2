#include "rpc/connect_error.hpp"

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "grpc/base64.hpp"
#include "weft/http/syntax.hpp"
#include "weft/metrics/text.hpp"

namespace weft::rpc {
namespace {

boost::json::object error_as_json(const Error& error) {
  std::string code(error.code() == Code::cancelled ? "canceled" : name_of(error.code()));
  std::ranges::transform(code, code.begin(), http::to_lower);
  boost::json::object body{{"code", code}, {"message", detail::valid_utf8(error.what())}};
  boost::json::array details;
  for (const auto& [type, bytes] : error.details)
    details.push_back({{"type", type}, {"value", to_base64(bytes)}});
  if (!details.empty()) body["details"] = std::move(details);
  return body;
}

}  // namespace

std::string connect_error(const Error& error) {
  return boost::json::serialize(error_as_json(error));
}

std::string connect_end_of_stream(const Error* error, const Headers& trailers) {
  boost::json::object metadata;
  for (const auto [name, value] : trailers) {
    boost::json::value& values = metadata[name];
    if (values.is_null()) values.emplace_array();
    values.get_array().emplace_back(detail::valid_utf8(value));
  }
  boost::json::object end;
  if (error) end["error"] = error_as_json(*error);
  if (!metadata.empty()) end["metadata"] = std::move(metadata);
  return boost::json::serialize(end);
}

}  // namespace weft::rpc
