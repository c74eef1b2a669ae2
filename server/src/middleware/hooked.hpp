#pragma once

#include <memory>

#include "weft/http/request_context.hpp"
#include "weft/server/routes.hpp"

namespace weft::server {

/// Middleware with a hook. The router knows this type, and gives the hook to a route's requests
/// from their start, so that it also covers a refusal that comes before the middleware's turn.
struct Hooked {
  void operator()(Request& request, Response& response, Next next) const {
    // Other middleware may have wrapped this one, and so hidden it from the router.
    http::RequestContext::of(request).writer.add_hook(hook);
    middleware ? middleware(request, response, next) : next();
  }

  std::shared_ptr<const http::HeadHook> hook;
  Middleware middleware = {};
};

}  // namespace weft::server
