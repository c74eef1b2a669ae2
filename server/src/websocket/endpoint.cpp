#include "websocket/endpoint.hpp"

#include "websocket/handshake.hpp"
#include "websocket/sweeper.hpp"
#include "weft/client.hpp"

namespace weft::websocket {
namespace {

struct Outcome {
  CloseStatus status;
  std::exception_ptr error = {};  // For the middleware, the log and the metrics.
};

// As with a reply, the client sees no text that is meant for the log.
Outcome outcome_of_current_exception(const Request& request, const Session& session) {
  const std::exception_ptr thrown = std::current_exception();
  try {
    throw;
  } catch (const Cancelled&) {
    if (request.draining() || session.is_over()) return {{close_code::going_away}};
  } catch (const CallError&) {
    // Its text is not the client's business, whatever its status.
  } catch (const Error& error) {
    const int status = error.status();
    if (status == 415) return {{close_code::unsupported_data, error.what()}, thrown};
    if (status == 429 || status == 503)
      return {{close_code::try_again_later, error.what()}, thrown};
    if (status < 500) return {{close_code::policy_violation, error.what()}, thrown};
  } catch (...) {
    // The pipeline logs it.
  }
  return {{close_code::internal_error, "request " + request.id()}, thrown};
}

class Endpoint {
 public:
  Endpoint(WebSocketHandler handler, const WebSocketOptions& options)
      : handler_(std::move(handler)), options_(checked(options)) {}

  void operator()(Request& request, Response& /*response*/) const {
    constexpr Duration closing_time_at_drain = std::chrono::seconds(2);
    const std::unique_ptr<Session> session = accept(http::RequestContext::of(request));
    const Outcome outcome = run_handler(request, *session);
    session->finish(outcome.status,
                    request.draining() ? closing_time_at_drain : Session::closing_time);
    if (outcome.error) std::rethrow_exception(outcome.error);
    session->throw_if_rejected();
  }

 private:
  // Not inlined, so that its frame is not on the stack of an idle socket.
  [[gnu::noinline]] std::unique_ptr<Session> accept(http::RequestContext& context) const {
    constexpr std::size_t helper_task = 4 * 1024;
    const std::string_view protocol = negotiate(context.request, context.response, options_);
    context.place.expect(sizeof(Session) + helper_task);
    auto connection = context.writer.upgrade_in_place("websocket");
    context.request.cancel_at_drain();
    const Shield shield;
    return std::make_unique<Session>(context, std::move(connection), options_, protocol);
  }

  Outcome run_handler(Request& request, Session& session) const try {
    const Sweeper::Entry swept(*sweeper_, session);
    WebSocket socket(session);
    handler_(request, socket);
    return {{request.draining() ? close_code::going_away : close_code::normal}};
  } catch (...) {
    return outcome_of_current_exception(request, session);
  }

  WebSocketHandler handler_;
  WebSocketOptions options_;
  std::shared_ptr<Sweeper> sweeper_ = std::make_shared<Sweeper>();
};

}  // namespace

Handler endpoint(WebSocketHandler handler, const WebSocketOptions& options) {
  return Endpoint(std::move(handler), options);
}

}  // namespace weft::websocket
