#pragma once

#include <string>

#include "weft/http/error.hpp"
#include "weft/http/headers.hpp"

namespace weft::rpc {

/// The JSON in which Connect tells of it.
std::string connect_error(const Error& error);

/// The JSON that ends a stream. `error` is null if the call has succeeded.
std::string connect_end_of_stream(const Error* error, const Headers& trailers);

}  // namespace weft::rpc
