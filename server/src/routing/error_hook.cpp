#include "routing/error_hook.hpp"

#include "weft/scheduler/detail/describe.hpp"

namespace weft::server {

bool run_error_hook(const Error& error, http::RequestContext& context) {
  const http::RouteMatch& route = context.route;
  if (!route.on_error || route.protocol != &http::Protocol::plain() || context.writer.head_sent())
    return false;
  Response& response = context.response;
  context.writer.restart();
  // The body may quote the request, so a browser must not guess its type.
  response.status(error.status()).header("X-Content-Type-Options", "nosniff");
  try {
    (*route.on_error)(context.request, response, error);
    return response.started() || !response.body().empty() || response.status() != error.status();
  } catch (const Cancelled&) {
    if (response.started()) throw;
  } catch (...) {
    context.request.log().error("on_error failed: ", detail::describe(std::current_exception()));
    if (response.started()) throw;
  }
  context.writer.restart();
  return false;
}

}  // namespace weft::server
