#pragma once

#include <string>
#include <weft/server/app.hpp>

#include "store.hpp"

namespace orders {

/// Refuses a request or a call that lacks the token.
weft::Middleware require_bearer(std::string token);

void add_routes(weft::App& app, Store& store, const std::string& token);

}  // namespace orders
