#include "serving/pipeline.hpp"

#include "describe.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::server {
namespace {

// nginx's code for a client that left before its reply. It is counted, but never sent.
constexpr int client_closed_request = 499;

http::OnDisconnect disconnect_policy(const Route::Options& options, std::string_view method) {
  using enum http::OnDisconnect;
  if (options.cancel_on_disconnect) return *options.cancel_on_disconnect ? cancel : finish;
  return method == "GET" || method == "HEAD" ? cancel : cancel_if_streaming;
}

int reply(http::Exchange& exchange, const Error& error) {
  if (exchange.head_sent()) {
    exchange.abort();
  } else {
    exchange.reply_with_error(error.status(), error.what());
    exchange.finish();
  }
  return error.status();
}

// The text may hold secrets, so the client gets only the id with which to find it in the log.
int reply_internal_error(http::Exchange& exchange) {
  const Request& request = exchange.request;
  request.log().error(request.method(), ' ', request.path(),
                      " failed: ", describe_current_exception());
  exchange.response.header("X-Request-Id", request.id());
  return reply(exchange, Error(500));
}

int reply_cancelled(http::Exchange& exchange, const Cancelled& cancelled) {
  if (exchange.client_gone()) {
    exchange.abort();
    return exchange.head_sent() ? exchange.response.status() : client_closed_request;
  }
  if (exchange.stopped_at_head()) {
    exchange.finish();
    return exchange.response.status();
  }
  if (this_task::cancelled()) exchange.response.header("Connection", "close");
  return reply(exchange, Error(cancelled.reason() == Cancelled::Reason::deadline ? 504 : 503));
}

}  // namespace

Pipeline::Pipeline(const Routes& routes, Registry& registry, const config::Settings::Limits& limits)
    : router_(routes),
      limits_{.max_header_size = limits.max_header_size.bytes,
              .header_timeout = limits.header_timeout,
              .stall_timeout = limits.stall_timeout,
              .idle_timeout = limits.idle_timeout},
      max_body_size_(limits.max_body_size.bytes),
      metrics_(registry) {
  for (const Destination& destination : router_.destinations()) {
    route_metrics_.push_back(
        std::make_unique<RouteMetrics>(registry, destination.pattern, destination.method));
  }
}

void Pipeline::serve(http::Exchange& exchange) noexcept {
  metrics_.in_flight.add(1);
  std::size_t index = 0;
  int status = 500;
  try {
    const Destination& destination = router_.match(exchange);
    index = destination.index;
    status = answer(exchange, destination);
  } catch (const std::exception&) {
    exchange.abort();  // Not even an error could be sent.
  }
  exchange.ended_at = Clock::now();
  route_metrics_[index]->count(exchange.head.method, status,
                               exchange.ended_at - exchange.arrived_at);
  metrics_.in_flight.add(-1);
  this_task::set_name("connection");
}

// Returns the status to count.
int Pipeline::answer(http::Exchange& exchange, const Destination& destination) {
  try {
    run_handler(exchange, destination);
    exchange.finish();
    return exchange.response.status();
  } catch (...) {
    return answer_current_exception(exchange);
  }
}

void Pipeline::run_handler(http::Exchange& exchange, const Destination& destination) const {
  const Route::Options& options = destination.options;
  this_task::set_priority(options.priority);
  this_task::begin_job(destination.task_name);
  exchange.on_disconnect(disconnect_policy(options, exchange.head.method));
  this_task::throw_if_cancelled();  // A handler that could not finish had better not start.
  exchange.limit_body(options.max_body_size.value_or(max_body_size_));

  std::optional<Deadline> deadline;
  if (options.timeout) deadline.emplace(*options.timeout);
  Next(destination.middleware, *destination.handler, exchange.request, exchange.response)();
}

int Pipeline::answer_current_exception(http::Exchange& exchange) {
  try {
    throw;
  } catch (const http::Rejection& rejection) {
    note(rejection);
    return reply(exchange, rejection);
  } catch (const Error& error) {
    return error.status() == 500 ? reply_internal_error(exchange) : reply(exchange, error);
  } catch (const Cancelled& cancelled) {
    return reply_cancelled(exchange, cancelled);
  } catch (...) {
    return reply_internal_error(exchange);
  }
}

}  // namespace weft::server
