// gRPC's messages in a body: a flag, a length of four bytes, and then that many.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace weft::rpc {

using Message = google::protobuf::Message;

inline constexpr std::size_t frame_prefix_size = 5;

/// Appends one frame.
void add_frame(const Message& message, bool compress, std::string& out);

/// Undoes a `gzip` or `deflate` encoding into `out`. Throws an `Error`.
void decompress(std::string_view encoding, std::string_view bytes, std::size_t limit,
                std::string& out);

/// Cuts a body into messages, however its pieces fall. Memory grows with the bytes that have come,
/// and not with the length that a peer declares.
class FrameReader {
 public:
  /// The next message, which lasts until the next call. Empty at the body's end. Throws an `Error`.
  std::optional<std::string_view> next(std::size_t limit, std::string_view encoding);
  [[nodiscard]] bool was_compressed() const noexcept { return compressed_; }

 protected:
  ~FrameReader() = default;
  /// Waits for the next piece of the body. Empty at its end.
  virtual std::string_view next_piece() = 0;
  /// Called before the buffers grow beyond what they have held so far. It may refuse by throwing.
  virtual void will_hold(std::size_t more_bytes) = 0;

 private:
  std::string_view take(std::size_t size);
  void note_size(std::size_t size);

  std::string_view piece_;
  std::string gathered_;
  std::string inflated_;
  std::size_t most_held_ = 0;
  bool compressed_ = false;
  bool failed_ = false;
};

}  // namespace weft::rpc
