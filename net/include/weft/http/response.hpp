// What a handler replies, whichever protocol will carry it.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "weft/http/headers.hpp"

namespace weft {
namespace http {
class BodyWriter;
class RequestContext;
}  // namespace http

/// The attributes of a cookie. The defaults keep it from scripts, other sites and plain HTTP.
struct CookieOptions {
  enum class SameSite { strict, lax, none };

  std::string_view path = "/";
  std::string_view domain = {};
  /// Empty lasts for the browser's session, and zero deletes the cookie.
  std::optional<std::chrono::seconds> max_age = {};
  /// Browsers accept a secure cookie from `localhost` too.
  bool secure = true;
  bool http_only = true;
  SameSite same_site = SameSite::lax;
};

/// Nothing is sent until the handler returns or calls `write`. One task may use it at a time.
///
/// Weft sets `Date`, `Content-Length`, `Transfer-Encoding` and `Connection`. A handler may declare
/// the `Content-Length` of a stream or of a reply to HEAD, and ask for `Connection: close`.
class Response {
 public:
  Response(const Response&) = delete;
  Response& operator=(const Response&) = delete;

  /// From 200, the default, to 599; anything else throws `std::invalid_argument`.
  Response& status(int code);
  [[nodiscard]] int status() const noexcept { return status_; }

  /// As `Headers::set`.
  Response& header(std::string_view name, std::string_view value) {
    headers_.set(name, value);
    return *this;
  }
  [[nodiscard]] Headers& headers() noexcept { return headers_; }
  [[nodiscard]] const Headers& headers() const noexcept { return headers_; }
  /// Fields that follow the body.
  [[nodiscard]] Headers& trailers() noexcept { return trailers_; }
  [[nodiscard]] const Headers& trailers() const noexcept { return trailers_; }

  /// Throws `std::invalid_argument` for a character that a cookie cannot hold, such as `;`.
  Response& set_cookie(std::string_view name, std::string_view value,
                       const CookieOptions& options = {});

  /// These set the body, and its type unless a `Content-Type` header does.
  void text(std::string_view body) { fill("text/plain; charset=utf-8", body); }
  void html(std::string_view body) { fill("text/html; charset=utf-8", body); }
  /// For text that is JSON already. weft/json.hpp serializes values.
  void json(std::string_view body) { fill("application/json", body); }
  void redirect(std::string_view location, int code = 302);

  /// To build the body in place, or to move one in.
  [[nodiscard]] std::string& body() noexcept { return body_; }
  [[nodiscard]] const std::string& body() const noexcept { return body_; }
  /// From the header, or else from how the body was set. It may be empty.
  [[nodiscard]] std::string_view content_type() const noexcept {
    return headers_.empty() ? implied_type_ : headers_.get("Content-Type").value_or(implied_type_);
  }

  /// Sends the head if it has not gone yet, and then `piece`. It waits while the client is behind,
  /// and throws `Cancelled` if the client has gone, or has all that it asked for with HEAD.
  void write(std::string_view piece);
  /// True after `write`. Changes to the status and the headers then have no effect.
  [[nodiscard]] bool started() const noexcept { return started_; }

 private:
  friend class http::BodyWriter;
  friend class http::RequestContext;

  explicit Response(http::BodyWriter& writer) noexcept : writer_(writer) {}
  void fill(std::string_view type, std::string_view body);

  http::BodyWriter& writer_;
  int status_ = 200;
  bool started_ = false;
  std::string_view implied_type_;
  Headers headers_;
  Headers trailers_;
  std::string body_;
};

}  // namespace weft
