#pragma once

#include "weft/config/address.hpp"

namespace weft::server {

/// `--health-check`, for images without curl. Returns the exit code, and prints why if it is 1.
int check_health(const config::Address& admin);

}  // namespace weft::server
