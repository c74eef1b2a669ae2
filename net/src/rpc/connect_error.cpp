#include "rpc/connect_error.hpp"

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "grpc/base64.hpp"
#include "weft/http/syntax.hpp"
#include "weft/metrics/text.hpp"

namespace weft::rpc {

std::string connect_error(const Error& error) {
  std::string code(error.code() == Code::cancelled ? "canceled" : name_of(error.code()));
  std::ranges::transform(code, code.begin(), http::to_lower);
  boost::json::object body{{"code", code}, {"message", detail::valid_utf8(error.what())}};
  boost::json::array details;
  for (const auto& [type, bytes] : error.details)
    details.push_back({{"type", type}, {"value", to_base64(bytes)}});
  if (!details.empty()) body["details"] = std::move(details);
  return boost::json::serialize(body);
}

}  // namespace weft::rpc
