// The server's side of a call whose messages are in frames: gRPC, gRPC-Web or a stream of Connect.
#pragma once

#include <string>
#include <string_view>

#include "rpc/base64_decoder.hpp"
#include "rpc/framing.hpp"
#include "weft/rpc/wire_protocol.hpp"

namespace weft::rpc {

/// How those protocols differ before the end of a call.
struct FrameFormat {
  std::string_view content_type;
  std::string_view encoding_field = "grpc-encoding";
  std::string_view accept_encoding_field = "grpc-accept-encoding";
  MessageCodec codec = MessageCodec::proto;
  bool in_base64 = false;

  /// So that it is the frame's own length that is refused.
  [[nodiscard]] std::uint64_t max_body_size(std::uint64_t max_message_size) const noexcept {
    return (max_message_size + (1 << 20)) * (in_base64 ? 2 : 1);
  }
};

/// It leaves the trailers in the response, with a `grpc-status` once the method has succeeded.
class FramedCall final : public Context, private FrameReader {
 public:
  FramedCall(http::RequestContext& context, const FrameFormat& format);

  /// Throws what the method does.
  void run(const WireProtocol::Method& method);
  [[nodiscard]] bool has_metadata() const noexcept { return has_metadata_; }

  void add_metadata(std::string_view name, std::string_view value) override;
  void add_trailer(std::string_view name, std::string_view value) override;
  void send_metadata() override { response_.write({}); }
  [[nodiscard]] bool was_compressed() const noexcept override { return last_was_compressed(); }

  bool read(Message& message) override { return read_frame(message, encoding_, format_.codec); }
  void read_only(Message& message) override;
  void write(const Message& message) override;
  void write_only(const Message& message) override;

 private:
  std::string_view next_piece() override;
  void set_compression(bool wanted) override;

  http::RequestContext& context_;
  Response& response_;
  const FrameFormat& format_;
  const std::string_view encoding_;  // Of the request.

  // For the task that reads, in base64.
  Base64Decoder decoder_;
  std::string_view undecoded_;
  std::string decoded_;
  bool met_bad_letter_ = false;

  // For the task that writes.
  bool has_metadata_ = false;
  bool announced_gzip_ = false;
  bool compresses_ = false;
};

}  // namespace weft::rpc
