#include "weft/http/protocol.hpp"

#include "weft/http/request_context.hpp"

namespace weft::http {

const Protocol& Protocol::plain() noexcept {
  struct Plain final : Protocol {};
  static constexpr Plain instance;
  return instance;
}

int Protocol::write_error(const Error& error, Headers& headers, std::string& body) const {
  // The message may quote the request, so a browser must not take it for a page.
  headers.set("X-Content-Type-Options", "nosniff");
  headers.set("Content-Type", "text/plain; charset=utf-8");
  (body = error.what()) += '\n';
  return error.status();
}

Outcome Protocol::fail(const Error& error, RequestContext& context) const {
  if (context.writer.head_sent()) {
    context.codec().abort();
    return {error.status(), error.code()};
  }
  Response& response = context.response;
  context.writer.restart();
  response.status(write_error(error, response.headers(), response.body()));
  context.finish_reply();
  return {response.status(), error.code()};
}

Outcome Protocol::finish(RequestContext& context) const {
  context.finish_reply();
  return {context.response.status()};
}

}  // namespace weft::http
