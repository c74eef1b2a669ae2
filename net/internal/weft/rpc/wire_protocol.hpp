#pragma once

#include "weft/http/request_context.hpp"
#include "weft/rpc/service.hpp"

namespace weft::rpc {

/// One way to carry calls over HTTP. It owns their framing, their timeouts and their errors.
class WireProtocol : public http::Protocol {
 public:
  static const WireProtocol& grpc() noexcept;
  static const WireProtocol& connect() noexcept;
  /// These are null for a media type that is not theirs.
  static const WireProtocol* grpc_web(std::string_view media_type) noexcept;
  static const WireProtocol* connect_stream(std::string_view media_type) noexcept;
  /// For a POST to a method. A GET is always Connect.
  static const WireProtocol& of(const Headers& request) noexcept;
  /// The same, once a method's route has been given it.
  static const WireProtocol& of_method(const http::RouteMatch& route) noexcept {
    return static_cast<const WireProtocol&>(*route.protocol);
  }

  /// One method of a service.
  struct Method {
    Service& service;
    int index;
    bool client_streams;
    bool server_streams;
  };

  /// Checks the request, and runs the method. Throws what that does, and an `Error`.
  virtual void serve(const Method& method, http::RequestContext& context) const = 0;
  /// The most that the body of a call with one message may have.
  [[nodiscard]] virtual std::uint64_t max_body_size(
      std::size_t max_message_size) const noexcept = 0;

  [[nodiscard]] bool has_codes() const noexcept final { return true; }
  [[nodiscard]] Error deadline_error() const final { return Error(504, "the deadline has passed"); }
  [[nodiscard]] Error without_text(const Error& error, const std::string& request_id) const final {
    return Error(error.code(), "see the server's log for the request " + request_id);
  }
  /// A plain HTTP error, such as a middleware's 401, is translated.
  http::Outcome finish(http::RequestContext& context) const override;

 protected:
  constexpr WireProtocol() = default;
  ~WireProtocol() = default;

  /// Of a reply that needs no translation. Empty for one that may.
  [[nodiscard]] virtual std::optional<Code> code_of(const Response& reply) const noexcept = 0;
};

}  // namespace weft::rpc
