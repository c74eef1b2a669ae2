#pragma once

#include <string>
#include <string_view>

#include "weft/client.hpp"

namespace weft::client {

/// What goes on the wire: the base path, the request's target, and its query. Throws
/// `std::invalid_argument`.
std::string target_of(const ClientRequest& request, std::string_view base_path);

}  // namespace weft::client
