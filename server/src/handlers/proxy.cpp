#include <memory>

#include "handlers/forwarding.hpp"
#include "weft/grpc/fields.hpp"
#include "weft/http/compression.hpp"
#include "weft/http/fields.hpp"
#include "weft/http/request_context.hpp"
#include "weft/scheduler/task_handle.hpp"
#include "weft/server/handlers.hpp"

namespace weft {
namespace {

/// A body up to this size goes in one write with its head, and can be sent again.
constexpr std::uint64_t small_body = 32 * 1024;
/// What a call takes while it waits, and what the stacks of its two directions do.
constexpr std::size_t call_state = 4 * 1024;
constexpr std::size_t two_directions = 16 * 1024;

// False if the upstream stopped taking it.
bool relay_request_body(Request& request, Call& call) {
  for (std::string_view piece; !(piece = request.read()).empty();) {
    if (!call.write(piece)) return false;
  }
  Headers trailers;
  http::copy_end_to_end(request.trailers(), trailers);
  call.finish(trailers);
  return true;
}

void relay_reply(Call& call, Request& request, Response& response) {
  const Headers& head = call.headers();
  const std::string_view type = http::media_type(head.get("Content-Type").value_or(""));
  const bool is_event_stream = http::iequals(type, "text/event-stream");
  if (rpc::is_grpc(head) || is_event_stream) call.allow_pauses();
  // EventSource reconnects. A stream that answers a POST cannot be asked for again.
  if (is_event_stream && request.method() == "GET") request.cancel_at_drain();
  const auto length = http::parse_number<std::uint64_t>(head.get("Content-Length").value_or(""));
  const bool is_small = length.value_or(UINT64_MAX) <= small_body && !rpc::is_grpc(head);
  const bool is_whole = is_small || (request.method() == "HEAD" && length) ||
                        call.status() == 204 || call.status() == 304 ||
                        head.contains("grpc-status");
  // First, so that a failure leaves none of the upstream's headers on the error.
  if (is_whole) call.append_body(response.body());

  const Headers own = response.headers();  // Those of the route and of middleware win.
  http::copy_end_to_end(head, response.status(call.status()).headers());
  for (const auto [name, value] : own) {
    if (!http::iequals(name, "Set-Cookie")) response.headers().set(name, value);
  }
  if (!is_whole) {
    response.write({});
    for (std::string_view piece; !(piece = call.read()).empty();) response.write(piece);
  }
  if (!call.trailers().empty()) http::copy_end_to_end(call.trailers(), response.trailers());
}

// Each direction has a task, since either side may speak at any time. The download's end ends both.
// `upload` returns false if the upstream has stopped taking it.
template <class Upload, class Download>
void relay_both_ways(Upload upload, Download download, Duration patience) {
  TaskGroup directions;
  directions.go({.name = "proxy upload", .priority = this_task::priority()}, [&] {
    if (upload()) return;
    sleep_for(patience);  // For the reply that says why.
    throw CallError(502, "the upstream stopped reading");
  });
  directions.go({.name = "proxy download", .priority = this_task::priority()}, [&] {
    download();
    directions.cancel();
  });
  directions.wait();
}

void relay_tunnel(http::UpgradedConnection& client, Call& call) {
  const auto upload = [&] {
    for (std::string_view piece; !(piece = client.read()).empty();) {
      if (!call.write(piece)) return false;
    }
    call.finish();
    return true;
  };
  const auto download = [&] {
    for (std::string_view piece; !(piece = call.read()).empty();) client.write(piece);
  };
  relay_both_ways(upload, download, std::chrono::seconds(1));
}

void open_tunnel(Call call, http::RequestContext& context) {
  http::copy_end_to_end(call.headers(), context.response.headers());
  context.place.expect(two_directions);
  const auto upstream = std::make_shared<Call>(std::move(call));
  context.writer.upgrade(upstream->headers().get("Upgrade").value_or(""),
                         [upstream, log = context.request.log()](http::UpgradedConnection& client) {
                           try {
                             relay_tunnel(client, *upstream);
                           } catch (const CallError& error) {
                             log.error("a tunnel broke: ", error.what());
                             throw;
                           }
                         });
}

class Proxy {
 public:
  Proxy(Client upstream, const ProxyOptions& options)
      : upstream_(std::move(upstream)), trusted_(options.trusted_proxies), host_(options.host) {
    try {
      http::check_host(host_);
    } catch (const http::Rejection& rejection) {
      throw std::invalid_argument(rejection.what());
    }
  }

  void operator()(Request& request, Response& response) const {
    http::RequestContext& context = http::RequestContext::of(request);
    const http::RequestHead& head = context.head();
    std::string target(head.target.text());
    if (!target.starts_with('/'))
      target = std::string(head.target.encoded_path()) + (head.target.query().empty() ? "" : "?") +
               std::string(head.target.query());
    ClientRequest outgoing{request.method(), target,
                           server::forwarded_headers(request, trusted_.contain(request.peer()))};
    http::add_unchecked(outgoing.headers, "Host", host_.empty() ? request.host() : host_);
    if (asks_to_switch(head))
      http::add_unchecked(outgoing.headers, "Upgrade", *request.header("Upgrade"));
    if (context.writer.may_filter() && http::may_resume_gzip(head.headers))
      outgoing.headers.remove("Range");
    const bool is_grpc = rpc::is_grpc(head.headers);
    if (is_grpc) rpc::pass_on_deadline(outgoing.headers);
    const bool sends_whole =
        !head.has_body || (head.content_length.value_or(UINT64_MAX) <= small_body && !is_grpc);
    context.place.expect(call_state + (sends_whole ? 0 : two_directions));
    if (is_grpc && head.protocol == "HTTP/2" &&
        upstream_.options().protocol == ClientOptions::Protocol::http2)
      context.expect_stream();
    // A client could use up the route's time with a slow body, or set its own with an RPC.
    outgoing.late_is_failure = !head.has_body && !context.route.deadline_is_callers;

    if (sends_whole) {
      if (head.has_body) outgoing.body = request.body();
      Call call = upstream_.send(std::move(outgoing));
      return call.status() == 101 ? open_tunnel(std::move(call), context)
                                  : relay_reply(call, request, response);
    }
    if (head.content_length)
      http::add_unchecked(outgoing.headers, "Content-Length", std::to_string(*head.content_length));
    Call call = upstream_.open(std::move(outgoing));
    relay_both_ways([&] { return relay_request_body(request, call); },
                    [&] { relay_reply(call, request, response); }, Duration::max());
  }

 private:
  // Not to HTTP/2, whose requests would then pass by every rule here.
  [[nodiscard]] bool asks_to_switch(const http::RequestHead& head) const {
    return head.headers.contains("Upgrade") && head.protocol == "HTTP/1.1" &&
           head.method == std::string_view("GET") && !head.has_body &&
           head.headers.has_token("Connection", "upgrade") &&
           !head.headers.has_token("Upgrade", "h2c") &&
           upstream_.options().protocol == ClientOptions::Protocol::http1;
  }

  Client upstream_;
  server::Networks trusted_;
  std::string host_;
};

}  // namespace

Handler proxy(Client upstream, const ProxyOptions& options) {
  return Proxy(std::move(upstream), options);
}

}  // namespace weft
