// Messages in a body, as gRPC, gRPC-Web and Connect's streams have them: a flag, a length of four
// bytes, and then that many.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "weft/http/error.hpp"
#include "weft/net/memory.hpp"
#include "weft/rpc/message.hpp"

namespace weft::rpc {

inline constexpr std::size_t frame_prefix_size = 5;

enum class MessageCodec { proto, json };

enum class FrameFlag : std::uint8_t {
  plain = 0,
  compressed = 1,
  connect_end_of_stream = 2,
  grpc_web_trailers = 0x80,
};

/// These append one frame, and compress its payload if it says so.
void add_frame(const Message& message, bool compress, std::string& out);
void add_frame(std::string_view payload, FrameFlag flag, std::string& out);

/// Throws the `Rejection` for a message over `limit`.
[[noreturn]] void reject_size(std::size_t limit);

/// These throw a `Rejection`, whose code is `if_corrupt` for bad bytes.
void parse(std::string_view bytes, Message& message, Code if_corrupt);
void decompress(std::string_view encoding, std::string_view bytes, std::size_t limit,
                Code if_corrupt, std::string& out, net::Charge& charge);

/// Parses messages straight out of a body's pieces, however those fall. A message is charged as
/// its bytes come, and until the next one is asked for.
class FrameReader {
 public:
  /// False at the body's end. Throws a `Rejection`, and what `next_piece` does.
  bool read_frame(Message& message, std::string_view encoding,
                  MessageCodec codec = MessageCodec::proto);
  /// Waits until more comes, or the body ends.
  bool at_end();
  [[nodiscard]] bool last_was_compressed() const noexcept { return compressed_; }

 protected:
  FrameReader(std::size_t max_message_size, net::Charge charge) noexcept
      : max_message_size_(max_message_size), charge_(std::move(charge)) {}
  ~FrameReader() = default;

  /// Waits for the next piece of the body. Empty at its end.
  virtual std::string_view next_piece() = 0;

 private:
  class Pieces;

  std::size_t read_prefix();
  std::string_view take(std::size_t most);
  std::string_view take_of_message();
  bool parse_pieces(Message& message);

  const std::size_t max_message_size_;
  std::string_view piece_;
  std::size_t length_ = 0;  // Of the message that is being read.
  std::size_t taken_ = 0;
  net::Charge charge_;
  bool compressed_ = false;
  bool failed_ = false;
};

}  // namespace weft::rpc
