#include "serving/failure.hpp"

#include "serving/describe.hpp"
#include "weft/client.hpp"
#include "weft/http/fields.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::server {
namespace {

using rpc::Protocol;

// nginx's code for a client that left before its reply. It is counted, but never sent.
constexpr int client_closed_request = 499;

// Before the first message all goes in the head, which tells the caller that a retry is safe.
Outcome reply_in_grpc(const Error& error, http::Exchange& exchange) {
  Response& response = exchange.response;
  if (exchange.head_sent()) {
    response.body().clear();
    rpc::add_grpc_status(error, response.trailers());
  } else {
    const Headers trailers = response.trailers();
    exchange.restart_reply(200);
    response.header("content-type", "application/grpc");
    for (const auto [name, value] : trailers) http::add_unchecked(response.headers(), name, value);
    rpc::add_grpc_status(error, response.headers());
  }
  exchange.finish();
  return {200, error.code()};
}

// The client gets only the id with which to find the text in the log.
Outcome reply_hiding_text(Error blank, http::Exchange& exchange, Protocol protocol) {
  const Request& request = exchange.request;
  request.log().error(
      request.method(), ' ', request.path(),
      current_exception_is<CallError>() ? " failed, as did its call: " : " failed: ",
      describe_current_exception());
  exchange.response.header("X-Request-Id", request.id());
  if (protocol != Protocol::none) {
    blank = Error(blank.code(), "see the server's log for the request " + request.id());
  }
  return reply_with(blank, exchange, protocol);
}

Error deadline_error(Protocol protocol) {
  return Error(504, protocol != Protocol::none ? "the deadline has passed" : "");
}

Outcome reply_cancelled(const Cancelled& cancelled, http::Exchange& exchange, Protocol protocol) {
  if (exchange.was_preempted()) return {};
  const bool late = cancelled.reason() == Cancelled::Reason::deadline;
  if (exchange.client_gone()) {
    exchange.abort();
    return {exchange.head_sent() ? exchange.response.status() : client_closed_request,
            late ? Code::deadline_exceeded : Code::cancelled};
  }
  if (exchange.stopped_at_head()) return reply_as_set(exchange, Protocol::none);
  if (this_task::cancelled()) exchange.response.header("Connection", "close");
  return reply_with(late ? deadline_error(protocol) : Error(503), exchange, protocol);
}

}  // namespace

Outcome reply_with(const Error& error, http::Exchange& exchange, Protocol protocol) {
  if (exchange.was_preempted()) return {};
  if (protocol == Protocol::grpc) return reply_in_grpc(error, exchange);
  if (exchange.head_sent()) {
    exchange.abort();
    return {error.status(), error.code()};
  }
  if (protocol == Protocol::connect && error.status() != 415) {
    exchange.restart_reply(Error(error.code()).status());
    exchange.response.json(rpc::connect_error(error));
  } else {
    exchange.reply_with_error(error.status(), error.what());
  }
  exchange.finish();
  return {exchange.response.status(), error.code()};
}

LateReply reply_too_late(Protocol protocol) noexcept {
  static constexpr auto in = [](Protocol chosen, http::Exchange& blank) {
    reply_with(deadline_error(chosen), blank, chosen);
  };
  if (protocol == Protocol::grpc) return [](http::Exchange& blank) { in(Protocol::grpc, blank); };
  if (protocol == Protocol::connect)
    return [](http::Exchange& blank) { in(Protocol::connect, blank); };
  return [](http::Exchange& blank) { in(Protocol::none, blank); };
}

Outcome outcome_of_preemption(Protocol protocol) noexcept {
  return {protocol == Protocol::grpc ? 200 : 504, Code::deadline_exceeded};
}

Outcome reply_with_current_exception(http::Exchange& exchange, Protocol protocol) {
  try {
    throw;
  } catch (const CallError& error) {
    return reply_hiding_text(
        protocol == Protocol::none ? Error(error.status()) : Error(error.code()), exchange,
        protocol);
  } catch (const Error& error) {
    const bool secret =
        protocol == Protocol::grpc ? error.code() == Code::internal : error.status() == 500;
    if (!secret) return reply_with(error, exchange, protocol);
    return reply_hiding_text(protocol == Protocol::none ? Error(500) : Error(error.code()),
                             exchange, protocol);
  } catch (const Cancelled& cancelled) {
    return reply_cancelled(cancelled, exchange, protocol);
  } catch (...) {
    return reply_hiding_text(Error(500), exchange, protocol);
  }
}

Outcome reply_as_set(http::Exchange& exchange, Protocol protocol) {
  Response& response = exchange.response;
  const int status = response.status();
  if (protocol == Protocol::none) {
    exchange.finish();
    return {status};
  }
  std::optional<Code> code = rpc::grpc_code(response.trailers());
  if (!code) code = rpc::grpc_code(response.headers());
  if (code || status < 400 || response.started()) {
    exchange.finish();
    return {status, code.value_or(protocol == Protocol::connect ? Code::ok : Code::unknown)};
  }
  std::string text = response.headers().contains("Content-Encoding") ? "" : response.body();
  if (text.ends_with('\n')) text.pop_back();
  if (status == 404)
    return reply_with(Error(Code::unimplemented, "no such service"), exchange, protocol);
  return reply_with(Error(status, text), exchange, protocol);
}

}  // namespace weft::server
