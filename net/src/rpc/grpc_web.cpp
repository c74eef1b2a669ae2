// The server's side of gRPC-Web, in binary and in base64.
#include <algorithm>
#include <iterator>

#include "rpc/end_frame_protocol.hpp"
#include "weft/grpc/fields.hpp"

namespace weft::rpc {
namespace {

class GrpcWeb final : public EndFrameProtocol {
 public:
  constexpr explicit GrpcWeb(const FrameFormat& format) : EndFrameProtocol(format) {}

  [[nodiscard]] std::optional<Duration> timeout(const Headers& request) const override {
    return grpc_timeout(request);
  }

  [[nodiscard]] bool is_secret(const Error& error) const noexcept override {
    return error.code() == Code::internal;
  }

 private:
  [[nodiscard]] std::string end_frame(const Error* error, Headers trailers) const override {
    error ? add_grpc_status(*error, trailers) : trailers.add("grpc-status", "0");
    std::string lines;
    for (const auto [name, value] : trailers) {
      std::ranges::transform(name, std::back_inserter(lines), http::to_lower);
      lines.append(":").append(value).append("\r\n");
    }
    std::string frame;
    add_frame(lines, FrameFlag::grpc_web_trailers, frame);
    return frame;
  }
};

}  // namespace

const WireProtocol* WireProtocol::grpc_web(std::string_view media_type) noexcept {
  static constexpr GrpcWeb binary({.content_type = "application/grpc-web+proto"});
  static constexpr GrpcWeb json(
      {.content_type = "application/grpc-web+json", .codec = MessageCodec::json});
  static constexpr GrpcWeb text(
      {.content_type = "application/grpc-web-text+proto", .in_base64 = true});
  const std::string_view framing = http::take_until(media_type, '+');
  const bool is_proto = media_type.empty() || http::iequals(media_type, "proto");
  if (http::iequals(framing, "application/grpc-web-text")) return is_proto ? &text : nullptr;
  if (!http::iequals(framing, "application/grpc-web")) return nullptr;
  if (is_proto) return &binary;
  return http::iequals(media_type, "json") ? &json : nullptr;
}

}  // namespace weft::rpc
