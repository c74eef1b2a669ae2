// The server's side of gRPC.
#include "rpc/framed_call.hpp"
#include "weft/grpc/fields.hpp"
#include "weft/http/fields.hpp"
#include "weft/http/request_context.hpp"
#include "weft/rpc/wire_protocol.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::rpc {
namespace {

constexpr FrameFormat grpc_format{.content_type = "application/grpc"};

class Grpc final : public WireProtocol {
 public:
  void serve(const Method& method, http::RequestContext& context) const override {
    const std::string_view type =
        http::media_type(context.request.header("Content-Type").value_or(""));
    if (!http::iequals(type, "application/grpc") &&
        !http::iequals(type, "application/grpc+proto")) {
      throw http::Rejection(http::Rejection::Reason::unsupported, Code::unimplemented,
                            "messages must be protobuf");
    }
    FramedCall call(context, grpc_format);
    try {
      call.run(method);
    } catch (...) {
      context.response.body().clear();
      // An error by itself goes in the head, where a caller would take metadata for trailers.
      if (call.has_metadata() && !context.response.started() && !this_task::cancelled())
        call.send_metadata();
      throw;
    }
  }

  [[nodiscard]] std::uint64_t max_body_size(std::size_t max_message_size) const noexcept override {
    return grpc_format.max_body_size(max_message_size);
  }

  [[nodiscard]] bool frames_messages() const noexcept override { return true; }

  [[nodiscard]] std::optional<Duration> timeout(const Headers& request) const override {
    return grpc_timeout(request);
  }

  [[nodiscard]] bool is_secret(const Error& error) const noexcept override {
    return error.code() == Code::internal;
  }

  int write_error(const Error& error, Headers& headers, std::string& /*body*/) const override {
    headers.set("content-type", "application/grpc");
    add_grpc_status(error, headers);
    return 200;
  }

  // Before the first message all goes in the head, which tells the caller that a retry is safe.
  http::Outcome fail(const Error& error, http::RequestContext& context) const override {
    Response& response = context.response;
    if (!context.writer.head_sent()) {
      for (const auto [name, value] : response.trailers())
        http::add_unchecked(response.headers(), name, value);
      return Protocol::fail(error, context);
    }
    response.body().clear();
    add_grpc_status(error, response.trailers());
    context.finish_reply(true);
    return {200, error.code()};
  }

 private:
  [[nodiscard]] std::optional<Code> code_of(const Response& reply) const noexcept override {
    const std::optional<Code> code = grpc_code(reply.trailers());
    return code ? code : grpc_code(reply.headers());
  }
};

}  // namespace

const WireProtocol& WireProtocol::grpc() noexcept {
  static constexpr Grpc instance;
  return instance;
}

}  // namespace weft::rpc
