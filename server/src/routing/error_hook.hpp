#pragma once

#include "weft/http/request_context.hpp"

namespace weft::server {

/// Lets the route's `on_error` fill a reply that has no body yet. False if the usual reply is still
/// needed: there is no hook, an RPC's protocol lays down the form, or the hook passed or threw.
bool run_error_hook(const Error& error, http::RequestContext& context);

}  // namespace weft::server
