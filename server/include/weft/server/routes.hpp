// Which handler serves which request, and through which middleware.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weft/http/request.hpp"
#include "weft/http/response.hpp"
#include "weft/scheduler/task.hpp"
#include "weft/server/hooks.hpp"
#include "weft/server/websocket.hpp"

namespace weft {
namespace server {
class Router;
class ConfiguredRoutes;
}  // namespace server
namespace rpc {
class Service;
}

class Next;

/// Handlers and middleware run in many tasks at once, so what they share must be thread-safe.
using Handler = std::function<void(Request&, Response&)>;
/// Calls `next()` to go on to the handler, or replies itself. The handler's exceptions pass
/// through it.
using Middleware = std::function<void(Request&, Response&, Next)>;

/// The rest of the middleware, and then the handler.
class Next {
 public:
  Next(std::span<const Middleware* const> rest, const Handler& handler, Request& request,
       Response& response) noexcept
      : rest_(rest), handler_(handler), request_(request), response_(response) {}

  void operator()() const {
    if (rest_.empty()) return handler_(request_, response_);
    (*rest_.front())(request_, response_, {rest_.subspan(1), handler_, request_, response_});
  }

 private:
  std::span<const Middleware* const> rest_;
  const Handler& handler_;
  Request& request_;
  Response& response_;
};

/// The options of one route: `app.post("/upload", upload).max_body_size(1 << 30).timeout(1min)`.
class Route {
 public:
  struct RpcMethod {
    rpc::Service* implementation = nullptr;
    std::string service;
    std::string method;
    bool client_streams = false;
    bool server_streams = false;
    bool serves_get = false;  ///< Connect's GET form, besides POST.
  };
  struct Options {
    std::optional<std::uint64_t> max_body_size;
    std::optional<Duration> timeout;
    std::optional<bool> cancel_on_disconnect;
    Priority priority = Priority::normal;
    std::optional<std::size_t> max_message_size;
    std::optional<RpcMethod> rpc;
    std::string label;  ///< For metrics and logs, if that is not the pattern.
  };

  /// Replaces `limits.max_body_size`.
  Route& max_body_size(std::uint64_t bytes) noexcept;
  /// Replaces `limits.max_message_size`, for an RPC method or a WebSocket.
  Route& max_message_size(std::size_t bytes) noexcept;
  /// The deadline of the middleware and the handler. Once it passes, the reply is a 504, unless
  /// that has begun or a `Shield` is held. A handler that is not waiting then runs on, unheard.
  Route& timeout(Duration limit) noexcept;
  /// Whether a reset or a failed write cancels the handler. By default it does for GET, HEAD and a
  /// reply that is being streamed, so that a hang-up never half-completes a POST.
  Route& cancel_on_disconnect(bool cancel) noexcept;
  Route& priority(Priority level) noexcept;
  /// Middleware for this route alone.
  Route& use(Middleware middleware);

 private:
  friend class Routes;
  friend class ServiceRoutes;
  friend class server::Router;
  friend class server::ConfiguredRoutes;

  std::string method_;  // Empty for any.
  std::string pattern_;
  Handler handler_;
  std::list<Middleware> middleware_;
  Options options_;
};

class Routes;

/// The methods of one RPC service: `app.add(echo).use(sign_in).method("Say").timeout(1s)`.
class ServiceRoutes {
 public:
  explicit ServiceRoutes(Routes& group) noexcept : group_(group) {}

  ServiceRoutes& use(Middleware middleware);
  /// Throws `std::invalid_argument` if there is none of that name.
  [[nodiscard]] Route& method(std::string_view name) const;

 private:
  Routes& group_;
};

/// Routes that share a prefix and middleware. The order of the calls matters only among middleware.
///
/// A pattern is a path in which `{name}` stands for one segment, and a last `{name...}` or `*` for
/// the rest. A literal segment beats `{name}`, which beats the rest. GET routes serve HEAD too.
///
/// Adding anything once requests are being served throws `std::logic_error`.
class Routes {
 public:
  Routes() = default;
  Routes(const Routes&) = delete;
  Routes& operator=(const Routes&) = delete;

  Route& route(std::string_view method, std::string_view pattern, Handler handler);
  Route& get(std::string_view pattern, Handler handler);
  Route& post(std::string_view pattern, Handler handler);
  Route& put(std::string_view pattern, Handler handler);
  Route& patch(std::string_view pattern, Handler handler);
  Route& del(std::string_view pattern, Handler handler);
  /// For every method that has no route of its own with this pattern.
  Route& any(std::string_view pattern, Handler handler);
  /// A GET route that accepts WebSockets. Throws `std::invalid_argument` for a bad option.
  Route& websocket(std::string_view pattern, WebSocketHandler handler,
                   const WebSocketOptions& options = {});

  /// Serves `service`, which must outlive the server, over gRPC, gRPC-Web and Connect. gRPC's
  /// clients know no prefix, so add it to the `App` or to a group without one.
  ServiceRoutes add(rpc::Service& service);

  /// Runs for this group's routes, after the middleware of the groups around it. That of the `App`
  /// also runs before a 404 or a 405.
  Routes& use(Middleware middleware);
  /// A group inside this one. `prefix` may be empty, and may have parameters.
  Routes& group(std::string_view prefix = {});
  /// A group for one host, such as `b.test`, or for all below one, such as `*.b.test`. Its routes
  /// beat those without a host, which still serve the paths that it has no route for.
  Routes& host(std::string_view pattern);

  /// Writes the body of an error reply, in place of plain text. The status is set already, and the
  /// error's text is safe to show. The innermost group's hook is used, and the `App`'s for a 404 or
  /// 405. RPCs keep their protocol's form.
  Routes& on_error(ErrorHook hook);
  /// Runs in the task of each request to this group once its reply has ended, also if it was
  /// refused. Those of inner groups run first. What it throws is logged.
  Routes& on_finished(FinishedHook hook);

 protected:
  void freeze() noexcept;

 private:
  friend class ServiceRoutes;
  friend class server::Router;

  void require_unfrozen() const;

  std::string prefix_;
  std::string host_;  // Empty for that of the group around it.
  std::list<Route> routes_;
  std::list<Middleware> middleware_;
  std::list<Routes> groups_;
  ErrorHook on_error_;
  std::list<FinishedHook> on_finished_;
  bool frozen_ = false;
};

}  // namespace weft
