// The server's side of gRPC.
#include "rpc/framing.hpp"
#include "weft/grpc/fields.hpp"
#include "weft/http/fields.hpp"
#include "weft/http/request_context.hpp"
#include "weft/rpc/metadata.hpp"
#include "weft/rpc/wire_protocol.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::rpc {
namespace {

class GrpcCall final : public Context, private FrameReader {
 public:
  explicit GrpcCall(http::RequestContext& context)
      : Context(context.request),
        FrameReader(context.route.max_message_size, context.new_charge()),
        response_(context.response),
        encoding_(request().header("grpc-encoding").value_or("")) {
    const std::string_view type = http::media_type(request().header("Content-Type").value_or(""));
    if (!http::iequals(type, "application/grpc") &&
        !http::iequals(type, "application/grpc+proto")) {
      throw http::Rejection(http::Rejection::Reason::unsupported, Code::unimplemented,
                            "messages must be protobuf");
    }
    http::add_unchecked(response_.headers(), "content-type", "application/grpc");
    if (!encoding_.empty())
      http::add_unchecked(response_.headers(), "grpc-accept-encoding", "gzip,deflate");
  }

  void add_metadata(std::string_view name, std::string_view value) override {
    rpc::add_metadata(response_.headers(), name, value);
    has_metadata_ = true;
  }
  void add_trailer(std::string_view name, std::string_view value) override {
    rpc::add_metadata(response_.trailers(), name, value);
  }
  void send_metadata() override { response_.write({}); }
  [[nodiscard]] bool was_compressed() const noexcept override { return last_was_compressed(); }

  bool read(Message& message) override { return read_frame(message, encoding_); }

  void read_only(Message& message) override {
    if (!read(message)) reject_count("none");
    if (!at_end()) reject_count("more");
  }

  void write(const Message& message) override {
    response_.body().clear();  // In case an earlier write was cancelled.
    write_only(message);
    response_.write({});
  }

  void write_only(const Message& message) override {
    add_frame(message, compresses_, response_.body());
  }

  void succeed() { http::add_unchecked(response_.trailers(), "grpc-status", "0"); }

  void prepare_to_fail() {
    response_.body().clear();
    // An error by itself goes in the head, where a caller would take metadata for trailers.
    if (has_metadata_ && !response_.started() && !this_task::cancelled()) send_metadata();
  }

 private:
  [[noreturn]] static void reject_count(const char* how_many) {
    throw http::Rejection(http::Rejection::Reason::malformed, Code::unimplemented,
                          std::string("the method takes one message, and got ") + how_many);
  }

  std::string_view next_piece() override { return request().read(); }

  void set_compression(bool wanted) override {
    if (wanted && !announced_gzip_ && !response_.started()) {
      announced_gzip_ = request().headers().has_token("grpc-accept-encoding", "gzip");
      if (announced_gzip_) response_.header("grpc-encoding", "gzip");
    }
    compresses_ = wanted && announced_gzip_;
  }

  Response& response_;
  const std::string_view encoding_;  // Of the request.
  bool has_metadata_ = false;
  bool announced_gzip_ = false;
  bool compresses_ = false;
};

class Grpc final : public WireProtocol {
 public:
  void serve(const Method& method, http::RequestContext& context) const override {
    GrpcCall call(context);
    // What the method's own frames and protobuf's are likely to add to the stack.
    context.place.expect(4 * 1024);
    if (method.client_streams || method.server_streams) context.place.become_stream();
    try {
      method.service.dispatch(method.index, call);
    } catch (...) {
      call.prepare_to_fail();
      throw;
    }
    call.succeed();
  }

  [[nodiscard]] std::uint64_t max_body_size(std::size_t max_message_size) const noexcept override {
    return max_message_size + (1 << 20);  // So that it is the frame's own length that is refused.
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
