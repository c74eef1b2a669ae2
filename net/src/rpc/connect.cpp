// The server's side of Connect's unary calls.
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>

#include "grpc/timeout.hpp"
#include "rpc/connect_error.hpp"
#include "rpc/framing.hpp"
#include "weft/http/compression.hpp"
#include "weft/http/gzip.hpp"
#include "weft/http/request_context.hpp"
#include "weft/rpc/metadata.hpp"
#include "weft/rpc/wire_protocol.hpp"

namespace weft::rpc {
namespace {

using http::Rejection;

class ConnectCall final : public Context {
 public:
  explicit ConnectCall(http::RequestContext& context)
      : Context(context.request),
        context_(context),
        response_(context.response),
        encoding_(request().header("Content-Encoding").value_or("")) {
    const std::string_view type = http::media_type(request().header("Content-Type").value_or(""));
    json_ = http::iequals(type, "application/json");
    if (json_ || http::iequals(type, "application/proto")) return;
    response_.header("Accept-Post", "application/json, application/proto, application/grpc");
    throw Rejection(Rejection::Reason::unsupported, 415,
                    "Content-Type must be application/json, application/proto or application/grpc");
  }

  void add_metadata(std::string_view name, std::string_view value) override {
    rpc::add_metadata(response_.headers(), name, value);
  }
  void add_trailer(std::string_view name, std::string_view value) override {
    add_metadata("Trailer-" + std::string(name), value);
  }
  void send_metadata() override {}  // It goes with the one reply.
  [[nodiscard]] bool was_compressed() const noexcept override {
    return !encoding_.empty() && encoding_ != "identity";
  }

  bool read(Message& message) override {
    if (std::exchange(has_read_, true)) return false;
    read_only(message);
    return true;
  }

  void read_only(Message& message) override {
    std::string_view body = request().body();
    std::string inflated;
    if (was_compressed() && !body.empty()) {
      decompress(encoding_, body, context_.route.max_message_size, Code::invalid_argument, inflated,
                 message_charge_);
      body = inflated;
    } else if (!message_charge_.try_resize(body.size())) {
      throw http::out_of_memory();
    }
    if (!json_) return parse(body, message, Code::invalid_argument);
    if (body.starts_with("\xEF\xBB\xBF")) body.remove_prefix(3);
    google::protobuf::util::JsonParseOptions options;
    options.ignore_unknown_fields = true;
    const auto status =
        google::protobuf::util::JsonStringToMessage({body.data(), body.size()}, &message, options);
    if (status.ok()) return;
    throw Rejection(Rejection::Reason::malformed, Code::invalid_argument,
                    "the body is not a " + std::string(message.GetTypeName()) +
                        " in JSON: " + std::string(status.message()).substr(0, 300));
  }

  void write(const Message& message) override { write_only(message); }

  void write_only(const Message& message) override {
    std::string& body = response_.body();
    body.clear();
    bool valid = message.SerializeToString(&body);
    if (valid && json_) {
      // The JSON printer would silently drop a string that is not UTF-8, which parsing refuses.
      valid = std::unique_ptr<Message>(message.New())->ParseFromString(std::exchange(body, {})) &&
              google::protobuf::util::MessageToJsonString(message, &body).ok();
    }
    if (!valid) {
      throw std::runtime_error("the reply cannot be serialized as a " +
                               std::string(message.GetTypeName()));
    }
    response_.header("Content-Type", json_ ? "application/json" : "application/proto");
    if (!compresses_) return;
    const std::string plain = std::exchange(body, {});
    http::Gzip().add(plain, true, body);
    response_.header("Content-Encoding", "gzip");
  }

 private:
  void set_compression(bool wanted) override {
    compresses_ = wanted && http::accepts_gzip(request().headers());
  }

  http::RequestContext& context_;
  Response& response_;
  const std::string_view encoding_;  // Of the request.
  net::Charge message_charge_ = context_.new_charge();
  bool json_ = false;
  bool has_read_ = false;
  bool compresses_ = false;
};

class Connect final : public WireProtocol {
 public:
  void serve(const Method& method, http::RequestContext& context) const override {
    ConnectCall call(context);
    if (method.client_streams || method.server_streams)
      throw Error(Code::unimplemented, "this method streams, so call it over gRPC");
    method.service.dispatch(method.index, call);
  }

  [[nodiscard]] std::uint64_t max_body_size(std::size_t max_message_size) const noexcept override {
    return max_message_size;
  }

  [[nodiscard]] std::optional<Duration> timeout(const Headers& request) const override {
    constexpr std::string_view name = "connect-timeout-ms";
    const std::optional<std::string_view> text = request.get(name);
    if (!text) return std::nullopt;
    return parse_timeout(name, *text, 10, std::chrono::milliseconds(1));
  }

  int write_error(const Error& error, Headers& headers, std::string& body) const override {
    // A caller that sends another type may not know Connect.
    if (error.status() == 415) return Protocol::write_error(error, headers, body);
    headers.set("Content-Type", "application/json");
    body = connect_error(error);
    return Error(error.code()).status();
  }

 private:
  [[nodiscard]] std::optional<Code> code_of(const Response& reply) const noexcept override {
    return reply.status() < 400 ? std::optional(Code::ok) : std::nullopt;
  }
};

}  // namespace

const WireProtocol& WireProtocol::connect() noexcept {
  static constexpr Connect instance;
  return instance;
}

}  // namespace weft::rpc
