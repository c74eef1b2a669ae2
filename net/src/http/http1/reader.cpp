#include "http/http1/reader.hpp"

#include <algorithm>

#include "weft/http/rejection.hpp"

namespace weft::http1 {

using http::Rejection;

void Reader::attach(net::Socket& socket, std::size_t max_head_size) noexcept {
  socket_ = &socket;
  max_head_size_ = max_head_size;
}

void Reader::detach() noexcept {
  input_ = {};
  buffer_.release();
}

void Reader::next_message() noexcept {
  parser_.next_message();
  overhead_ = 0;
  bytes_left_ = 0;
  in_chunks_ = false;
}

Reader::Fill Reader::filled(std::optional<std::span<char>> bytes) noexcept {
  if (!bytes) return Fill::nothing_yet;
  input_ = *bytes;
  return has_input() ? Fill::got_bytes : Fill::closed;
}

std::string_view Reader::take_input(std::uint64_t most) noexcept {
  const std::string_view taken(input_.data(), std::min<std::uint64_t>(most, input_.size()));
  input_ = input_.subspan(taken.size());
  return taken;
}

bool Reader::parse_head() {
  if (input_.empty()) return false;
  const std::size_t offered = std::min(input_.size(), max_head_size_ - overhead_);
  std::span<char> allowed = input_.first(offered);
  const bool complete = parser_.parse_head(allowed);
  input_ = input_.subspan(offered - allowed.size());
  overhead_ = complete ? 0 : overhead_ + offered;
  if (overhead_ == max_head_size_) {
    const bool in_target = parser_.in_request_line();
    throw Rejection(Rejection::Reason::header_too_large, in_target ? 414 : 431,
                    std::string(in_target ? "the target" : "the head") + " is larger than " +
                        std::to_string(max_head_size_) + " bytes");
  }
  has_input() ? buffer_.hold() : buffer_.release();
  return complete;
}

std::string_view Reader::read_body(Duration stall_timeout) {
  while (!body_ended()) {
    const Fill result = has_input() ? Fill::got_bytes : fill(after(stall_timeout));
    if (result == Fill::closed && bytes_left_ == until_close) {
      bytes_left_ = 0;
      break;
    }
    if (result == Fill::closed) throw http::malformed("the body ended early");
    if (result == Fill::nothing_yet) {
      throw Rejection(Rejection::Reason::timeout, 408, "the body stopped coming");
    }
    buffer_.hold();
    if (const std::string_view piece = take_piece(); !piece.empty()) return piece;
  }
  if (!has_input()) buffer_.release();
  return {};
}

std::string_view Reader::take_piece() {
  if (in_chunks_) return parse_chunks();
  const std::string_view piece = take_input(bytes_left_);
  if (bytes_left_ != until_close) bytes_left_ -= piece.size();
  return piece;
}

bool Reader::skip_arrived_body(std::uint64_t most) noexcept {
  try {
    for (std::uint64_t skipped = 0; !body_ended(); skipped += take_piece().size()) {
      if (skipped > most || (!has_input() && try_fill() != Fill::got_bytes)) return false;
    }
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

// It is offered no more than the overhead that is left, so that the limit holds however the bytes
// are split into reads.
std::string_view Reader::parse_chunks() {
  const std::size_t offered = std::min(input_.size(), max_head_size_ - overhead_);
  std::span<char> allowed = input_.first(offered);
  std::string_view piece;
  in_chunks_ = !parser_.parse_chunks(allowed, piece);
  input_ = input_.subspan(offered - allowed.size());
  overhead_ = piece.empty() ? overhead_ + offered : parser_.bytes_after_piece();
  if (in_chunks_ && overhead_ == max_head_size_) {
    throw Rejection(Rejection::Reason::header_too_large, 431,
                    "the trailers or a chunk's extensions are larger than " +
                        std::to_string(max_head_size_) + " bytes");
  }
  return piece;
}

}  // namespace weft::http1
