// Middleware for routes, groups and RPC services. Each call makes one limit, which all that use the
// result, or a copy of it, share. Its refusals are counted in weft_http_rejected_total.
#pragma once

#include <cstddef>

#include "weft/http/breaker.hpp"
#include "weft/server/routes.hpp"

namespace weft {

/// Lets `count` requests through in each `period`, and as many in one burst. The rest get 429 with
/// `Retry-After`. Throws `std::invalid_argument` unless both are positive.
Middleware rate_limit(unsigned count, Duration period = std::chrono::seconds(1));

/// More than `most` at once get 503.
Middleware limit_in_flight(std::size_t most);

/// As `Route::timeout`.
Middleware time_limit(Duration limit);

/// Replies 503 while the breaker is open. A failure is a status from 500 up, or a missed deadline
/// that is not the caller's own.
Middleware circuit_breaker(CircuitBreaker::Options options = {});

/// Compresses text, JSON, XML, JavaScript and the like, for clients that accept gzip. A reply that
/// holds both a secret and text of an attacker's choice leaks the secret through its size, so do
/// not compress such a one.
Middleware gzip();

}  // namespace weft
