// JSON bodies, through Boost.JSON. Its headers are slow to compile, so weft/server.hpp leaves it
// out.
#pragma once

#include <boost/json.hpp>
#include <exception>
#include <string>

#include "weft/http/request.hpp"
#include "weft/http/response.hpp"

namespace weft {
namespace detail {
/// Throws the 400 for a document of another shape than the handler asked for.
[[noreturn]] void reject_json_shape(const std::exception& cause);
}  // namespace detail

/// Reads and parses the body. Bad JSON, or nesting deeper than 100, is an `Error` with status 400.
boost::json::value read_json(Request& request);

/// Also converts it with `boost::json::value_to`. A missing or mistyped member is a 400 too.
template <class T>
T read_json(Request& request) {
  const boost::json::value document = read_json(request);
  try {
    return boost::json::value_to<T>(document);
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& cause) {
    detail::reject_json_shape(cause);
  }
}

/// Sets the body and its type.
void write_json(Response& response, const boost::json::value& document);

/// For whatever `boost::json::value_from` converts.
template <class T>
void write_json(Response& response, const T& value) {
  write_json(response, boost::json::value_from(value));
}

}  // namespace weft
