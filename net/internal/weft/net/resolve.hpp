// Host names into addresses.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/net/endpoint.hpp"

namespace weft::net {

/// Every address of `host`, from the system's resolver. That runs in a task of its own and holds no
/// processor, so the caller's deadline holds. Throws `std::runtime_error` and `Cancelled`.
std::vector<Endpoint> resolve(const std::string& host, std::uint16_t port);

}  // namespace weft::net
