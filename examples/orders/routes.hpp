#pragma once

#include <string>
#include <weft/server/app.hpp>

#include "store.hpp"

namespace orders {

void add_routes(weft::App& app, Store& store, const std::string& token);

}  // namespace orders
