#pragma once

#include <string>

#include "weft/http/error.hpp"

namespace weft::rpc {

/// The JSON in which Connect tells of it.
std::string connect_error(const Error& error);

}  // namespace weft::rpc
