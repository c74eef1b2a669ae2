#include "weft/rpc/framing.hpp"

#include <arpa/inet.h>
#include <google/protobuf/message.h>

#include <climits>
#include <cstring>

#include "weft/http/gzip.hpp"
#include "weft/http/service.hpp"

namespace weft::rpc {
namespace {

[[noreturn]] void reject_size(std::size_t limit) {
  throw http::Rejection(http::Rejection::Reason::body_too_large, Code::resource_exhausted,
                        "the message is larger than " + std::to_string(limit) + " bytes");
}

[[noreturn]] void reject_frame(const std::string& cause) {
  throw http::Rejection(http::Rejection::Reason::malformed, Code::internal, cause);
}

}  // namespace

void add_frame(const Message& message, bool compress, std::string& out) {
  const std::size_t start = out.size();
  const std::size_t size = message.ByteSizeLong();
  if (size > INT_MAX) throw std::length_error("a protobuf message cannot be larger than 2 GiB");
  out.resize(start + frame_prefix_size + (compress ? 0 : size));
  if (compress) {
    http::Gzip().add(message.SerializePartialAsString(), true, out);
  } else {
    message.SerializeWithCachedSizesToArray(
        reinterpret_cast<std::uint8_t*>(out.data() + start + frame_prefix_size));
  }
  const std::uint32_t length =
      htonl(static_cast<std::uint32_t>(out.size() - start - frame_prefix_size));
  out[start] = compress ? 1 : 0;
  std::memcpy(out.data() + start + 1, &length, sizeof(length));
}

void decompress(std::string_view encoding, std::string_view bytes, std::size_t limit,
                std::string& out) {
  if (encoding != "gzip" && encoding != "deflate") {
    throw http::Rejection(http::Rejection::Reason::unsupported, Code::unimplemented,
                          "a message can be compressed only with gzip or deflate");
  }
  out.clear();
  const http::Inflated outcome = http::gunzip(bytes, limit, out);
  if (outcome == http::Inflated::too_large) reject_size(limit);
  if (outcome == http::Inflated::corrupt) reject_frame("the compressed message is corrupt");
}

std::optional<std::string_view> FrameReader::next(std::size_t limit, std::string_view encoding) {
  if (failed_) reject_frame("an earlier message was not read to its end");
  if (piece_.empty()) piece_ = next_piece();
  if (piece_.empty()) return std::nullopt;
  failed_ = true;  // Whatever is thrown from here on leaves no way to find the next frame.
  const std::string_view prefix = take(frame_prefix_size);
  if (prefix[0] != 0 && prefix[0] != 1) reject_frame("the frame has an unknown flag");
  compressed_ = prefix[0] == 1;
  if (compressed_ && (encoding.empty() || encoding == "identity")) {
    reject_frame("the message is compressed, but grpc-encoding does not say how");
  }
  std::uint32_t length = 0;
  std::memcpy(&length, prefix.data() + 1, sizeof(length));
  if (ntohl(length) > limit) reject_size(limit);
  std::string_view message = take(ntohl(length));
  if (compressed_) {
    decompress(encoding, message, limit, inflated_);
    note_size(message.size() + inflated_.size());
    message = inflated_;
  }
  failed_ = false;
  return message;
}

std::string_view FrameReader::take(std::size_t size) {
  const auto cut = [this](std::size_t most) {
    const std::string_view part = piece_.substr(0, most);
    piece_.remove_prefix(part.size());
    return part;
  };
  if (piece_.size() >= size) return cut(size);
  gathered_.clear();
  for (;;) {
    const std::string_view part = cut(size - gathered_.size());
    note_size(gathered_.size() + part.size());
    gathered_ += part;
    if (gathered_.size() == size) return gathered_;
    piece_ = next_piece();
    if (piece_.empty()) reject_frame("the stream ends inside a message");
  }
}

void FrameReader::note_size(std::size_t size) {
  if (size <= most_held_) return;
  will_hold(size - most_held_);
  most_held_ = size;
}

}  // namespace weft::rpc
