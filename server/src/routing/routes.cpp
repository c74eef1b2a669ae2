#include "weft/server/routes.hpp"

#include <cctype>
#include <limits>
#include <stdexcept>

#include "routing/pattern.hpp"
#include "websocket/endpoint.hpp"

namespace weft {

Route& Route::max_body_size(std::uint64_t bytes) noexcept {
  options_.max_body_size = bytes;
  return *this;
}

Route& Route::max_message_size(std::size_t bytes) noexcept {
  options_.max_message_size = std::min<std::size_t>(bytes, std::numeric_limits<int>::max());
  return *this;
}

Route& Route::timeout(Duration limit) noexcept {
  options_.timeout = limit;
  return *this;
}

Route& Route::cancel_on_disconnect(bool cancel) noexcept {
  options_.cancel_on_disconnect = cancel;
  return *this;
}

Route& Route::priority(Priority level) noexcept {
  options_.priority = level;
  return *this;
}

Route& Route::use(Middleware middleware) {
  middleware_.push_back(std::move(middleware));
  return *this;
}

Route& Routes::route(std::string_view method, std::string_view pattern, Handler handler) {
  require_unfrozen();
  Route& added = routes_.emplace_back();
  for (const unsigned char letter : method)
    added.method_ += static_cast<char>(std::toupper(letter));
  added.pattern_ = pattern;
  added.handler_ = std::move(handler);
  return added;
}

Route& Routes::get(std::string_view pattern, Handler handler) {
  return route("GET", pattern, std::move(handler));
}

Route& Routes::post(std::string_view pattern, Handler handler) {
  return route("POST", pattern, std::move(handler));
}

Route& Routes::put(std::string_view pattern, Handler handler) {
  return route("PUT", pattern, std::move(handler));
}

Route& Routes::patch(std::string_view pattern, Handler handler) {
  return route("PATCH", pattern, std::move(handler));
}

Route& Routes::del(std::string_view pattern, Handler handler) {
  return route("DELETE", pattern, std::move(handler));
}

Route& Routes::any(std::string_view pattern, Handler handler) {
  return route({}, pattern, std::move(handler));
}

Route& Routes::websocket(std::string_view pattern, WebSocketHandler handler,
                         const WebSocketOptions& options) {
  return get(pattern, websocket::endpoint(std::move(handler), options));
}

Routes& Routes::use(Middleware middleware) {
  require_unfrozen();
  middleware_.push_back(std::move(middleware));
  return *this;
}

Routes& Routes::group(std::string_view prefix) {
  require_unfrozen();
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  Routes& added = groups_.emplace_back();
  added.prefix_ = prefix;
  return added;
}

Routes& Routes::host(std::string_view pattern) {
  std::string host = server::parse_host_pattern(pattern);
  Routes& added = group();
  added.host_ = std::move(host);
  return added;
}

Routes& Routes::on_error(ErrorHook hook) {
  require_unfrozen();
  on_error_ = std::move(hook);
  return *this;
}

Routes& Routes::on_finished(FinishedHook hook) {
  require_unfrozen();
  on_finished_.push_back(std::move(hook));
  return *this;
}

void Routes::freeze() noexcept {
  frozen_ = true;
  for (Routes& inner : groups_) inner.freeze();
}

void Routes::require_unfrozen() const {
  if (frozen_) throw std::logic_error("add routes and middleware before main(), or in on_start()");
}

}  // namespace weft
