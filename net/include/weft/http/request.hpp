// What a handler learns about the request, whichever protocol carried it.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

#include "weft/http/error.hpp"
#include "weft/http/headers.hpp"
#include "weft/http/part.hpp"
#include "weft/http/syntax.hpp"
#include "weft/metrics/log.hpp"
#include "weft/net/endpoint.hpp"
#include "weft/net/tls.hpp"

namespace weft {
namespace http {
class RequestContext;

template <class T>
concept Number = std::floating_point<T> || (std::integral<T> && !std::same_as<T, bool>);
}  // namespace http

/// It and the views that it gives last until the handler returns. Several tasks may share its
/// const calls. What the client got wrong is thrown as an `Error` with a 4xx status.
class Request {
 public:
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  [[nodiscard]] std::string_view method() const noexcept;
  /// As the client sent it, such as `/a%20b?c=1`.
  [[nodiscard]] std::string_view target() const noexcept;
  /// Decoded and without the query, such as `/a b`.
  [[nodiscard]] std::string_view path() const noexcept;
  /// The parts of `path` between slashes. An escaped slash does not part them.
  [[nodiscard]] std::span<const std::string_view> segments() const noexcept;
  [[nodiscard]] std::string_view host() const noexcept;
  /// `HTTP/1.1`, say.
  [[nodiscard]] std::string_view protocol() const noexcept;
  [[nodiscard]] const net::Endpoint& peer() const noexcept;
  /// The peer's address. If the peer is in `trusted_proxies`, it is the last one in
  /// `X-Forwarded-For` that is not.
  [[nodiscard]] std::string client_ip() const;
  /// Null in cleartext. With mutual TLS, `tls()->peer` says who the client is.
  [[nodiscard]] const net::TlsInfo* tls() const noexcept;

  /// The pattern that matched, such as `/users/{id}`, or `b.test/users/{id}` for a host's route.
  [[nodiscard]] std::string_view route() const noexcept;
  /// What `{name}` matched, decoded. Throws `std::logic_error` if the pattern has no such part.
  [[nodiscard]] std::string_view param(std::string_view name) const;
  template <http::Number T>
  [[nodiscard]] T param(std::string_view name) const {
    return number<T>(name, param(name));
  }

  [[nodiscard]] const Headers& headers() const noexcept;
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const noexcept {
    return headers().get(name);
  }
  [[nodiscard]] std::optional<std::string_view> cookie(std::string_view name) const noexcept;

  /// The first value of that name in the query, decoded.
  [[nodiscard]] std::optional<std::string> query(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> query_all(std::string_view name) const;
  template <http::Number T>
  [[nodiscard]] std::optional<T> query(std::string_view name) const {
    const std::optional<std::string> text = query(name);
    return text ? std::optional(number<T>(name, *text)) : std::nullopt;
  }

  /// Waits for all of the body that `read` has not taken.
  std::string_view body();
  /// Waits for the next piece of the body, which lasts until the next call. Empty at the end. The
  /// client can send only as fast as the handler reads.
  std::string_view read();
  /// The size that the client declared, if it did.
  [[nodiscard]] std::optional<std::uint64_t> content_length() const noexcept;
  /// Empty until the body has been read to its end.
  [[nodiscard]] const Headers& trailers() const noexcept;

  /// Waits for the next part of a `multipart/form-data` body, and skips the rest of the one before.
  /// Empty after the last.
  std::optional<Part> next_part(const PartLimits& limits = {});

  /// As `query`, in a body of the type `application/x-www-form-urlencoded`, or among the parts of a
  /// multipart one that are not files.
  std::optional<std::string> form(std::string_view name);
  std::vector<std::string> form_all(std::string_view name);

  /// The client's `X-Request-Id` if that is plain text of at most 128 bytes, or else a new one.
  [[nodiscard]] std::string id() const;
  /// Its lines carry `id`.
  [[nodiscard]] Logger log() const { return Logger(id()); }

  /// Whether the server is stopping, and waits only for the requests that are under way.
  [[nodiscard]] bool draining() const noexcept;
  /// For a reply that has no end of its own, such as a stream of events: the drain cancels the
  /// handler. If `Cancelled` then leaves it, a stream ends cleanly, and an RPC as `UNAVAILABLE`.
  void cancel_at_drain();

  /// Keeps one value of each type for later middleware and the handler, such as the signed-in user.
  template <class T>
  T& set(T value) {
    auto held = std::make_shared<T>(std::move(value));
    values_.emplace_back(&typeid(T), held);
    return *held;
  }
  /// Null if none was set.
  template <class T>
  [[nodiscard]] T* find() const noexcept {
    return static_cast<T*>(find_value(typeid(T)));
  }
  /// Throws `std::logic_error` if none was set.
  template <class T>
  [[nodiscard]] T& get() const {
    T* value = find<T>();
    if (!value) throw_missing(typeid(T));
    return *value;
  }

 private:
  friend class http::RequestContext;

  explicit Request(http::RequestContext& context) noexcept : context_(context) {}

  template <class T>
  static T number(std::string_view name, std::string_view text) {
    if (const std::optional<T> value = http::parse_number<T>(text)) return *value;
    throw Error(400, std::string(name) + " must be a " + (std::integral<T> ? "whole " : "") +
                         "number within its range");
  }

  [[nodiscard]] void* find_value(const std::type_info& type) const noexcept;
  [[noreturn]] static void throw_missing(const std::type_info& type);
  std::vector<std::string> form_values(std::string_view name, std::size_t most);
  http::MultipartBody& multipart_body();

  http::RequestContext& context_;
  std::vector<std::pair<const std::type_info*, std::shared_ptr<void>>> values_;
};

}  // namespace weft
