// The server's side of Connect's streams.
#include "rpc/connect_error.hpp"
#include "rpc/end_frame_protocol.hpp"

namespace weft::rpc {
namespace {

class ConnectStream final : public EndFrameProtocol {
 public:
  constexpr ConnectStream(std::string_view content_type, MessageCodec codec)
      : EndFrameProtocol({.content_type = content_type,
                          .encoding_field = "connect-content-encoding",
                          .accept_encoding_field = "connect-accept-encoding",
                          .codec = codec}) {}

  [[nodiscard]] std::optional<Duration> timeout(const Headers& request) const override {
    return connect().timeout(request);
  }

 private:
  [[nodiscard]] std::string end_frame(const Error* error, Headers trailers) const override {
    std::string frame;
    add_frame(connect_end_of_stream(error, trailers), FrameFlag::connect_end_of_stream, frame);
    return frame;
  }
};

}  // namespace

const WireProtocol* WireProtocol::connect_stream(std::string_view media_type) noexcept {
  constexpr std::string_view proto_type = "application/connect+proto";
  constexpr std::string_view json_type = "application/connect+json";
  static constexpr ConnectStream proto(proto_type, MessageCodec::proto);
  static constexpr ConnectStream json(json_type, MessageCodec::json);
  if (http::iequals(media_type, proto_type)) return &proto;
  return http::iequals(media_type, json_type) ? &json : nullptr;
}

}  // namespace weft::rpc
