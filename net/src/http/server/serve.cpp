#include "weft/http/serve.hpp"

#include "http/http1/session.hpp"
#include "http/http2/server.hpp"
#include "socket/pool.hpp"

namespace weft::http {

VisitResult serve(const Visit& visit) noexcept {
  try {
    auto& sessions = net::Pool<http1::Session, 256>::instance();
    std::unique_ptr<http1::Session> session = sessions.take();
    std::optional<std::string> after_preface;
    const VisitResult result = session->serve(visit, after_preface);
    sessions.give(std::move(session));
    if (after_preface) http2::Server(visit).serve(std::move(*after_preface));
    return result;
  } catch (const std::bad_alloc&) {
    return VisitResult::close;
  }
}

}  // namespace weft::http
