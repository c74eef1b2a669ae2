// JSON bodies. The headers of Boost.JSON are slow to compile, so weft/server.hpp leaves this out.
#pragma once

#include <boost/describe.hpp>
#include <boost/json.hpp>
#include <optional>
#include <utility>

#include "weft/http/request.hpp"
#include "weft/http/response.hpp"
#include "weft/json/decode.hpp"
#include "weft/json/encode.hpp"

namespace weft {

/// Reads and parses the body. Bad JSON, or nesting deeper than 100, is an `Error` with status 400.
boost::json::value read_json(Request& request);

/// Reads it as a `BOOST_DESCRIBE_STRUCT`, or whatever `boost::json::value_to` makes. A mistyped
/// member is a 400 too, as is a missing one that is not a `std::optional`.
template <class T>
T read_json(Request& request) {
  std::optional<T> result;
  detail::json::read_body(request, detail::json::decode_into(result));
  return std::move(*result);
}

/// Sets the body and its type. Bytes that are not UTF-8 become U+FFFD, and NaN and the infinities
/// become `null`.
void write_json(Response& response, const boost::json::value& document);

/// For whatever `boost::json::value_from` converts.
template <class T>
void write_json(Response& response, const T& value) {
  detail::json::Writer writer;
  detail::json::encode(writer, value);
  writer.finish(response);
}

}  // namespace weft
