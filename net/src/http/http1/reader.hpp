#pragma once

#include <cstdint>

#include "http/http1/parser.hpp"
#include "socket/io_buffer.hpp"
#include "weft/net/socket.hpp"

namespace weft::http1 {

/// The messages that come from one socket. What the peer gets wrong is thrown as a `Rejection`.
/// It has a buffer only while there are bytes in it.
class Reader {
 public:
  enum class Fill { got_bytes, nothing_yet, closed };

  explicit Reader(Parser::Parts parts) : parser_(parts) {}

  /// `max_head_size` also bounds the trailers, and the framing between two bytes of a body.
  void attach(net::Socket& socket, std::size_t max_head_size) noexcept;
  void detach() noexcept;
  void next_message() noexcept;

  /// These two need the buffer to be used up.
  Fill try_fill() { return filled(buffer_.try_fill(*socket_)); }
  Fill fill(TimePoint timeout) { return filled(buffer_.fill(*socket_, timeout)); }
  [[nodiscard]] bool has_input() const noexcept { return !input_.empty(); }
  /// Takes the buffered bytes unparsed.
  std::string_view take_input(std::uint64_t most = UINT64_MAX) noexcept;

  /// Parses what is buffered. True once the head is complete.
  bool parse_head();
  [[nodiscard]] const Parser& parser() const noexcept { return parser_; }

  /// After the head, says how the body is framed. Without any of these calls there is none.
  void expect_bytes(std::uint64_t size) noexcept { bytes_left_ = std::min(size, until_close - 1); }
  void expect_chunks() noexcept {
    in_chunks_ = true;
    parser_.expect_chunks();
  }
  void expect_close() noexcept { bytes_left_ = until_close; }
  /// Drops what has come of the body, up to `most` bytes, without a wait. True if that was all.
  bool skip_arrived_body(std::uint64_t most) noexcept;

  /// The next piece, which lasts until the next call. Empty at the end.
  std::string_view read_body(Duration stall_timeout);
  [[nodiscard]] bool body_ended() const noexcept { return bytes_left_ == 0 && !in_chunks_; }
  /// 0 for a chunked body.
  [[nodiscard]] std::uint64_t bytes_left() const noexcept { return bytes_left_; }

 private:
  static constexpr std::uint64_t until_close = UINT64_MAX;

  Fill filled(std::optional<std::span<char>> bytes) noexcept;
  std::string_view take_piece();
  std::string_view parse_chunks();

  Parser parser_;
  net::Socket* socket_ = nullptr;
  net::IoBuffer buffer_;
  std::span<char> input_;  // What is not parsed yet.
  std::size_t max_head_size_ = 0;
  std::size_t overhead_ = 0;  // Bytes since the message began, or since its last byte of body.
  std::uint64_t bytes_left_ = 0;
  bool in_chunks_ = false;
};

}  // namespace weft::http1
