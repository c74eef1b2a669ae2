#include "http/multipart_parser.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "weft/http/rejection.hpp"
#include "weft/http/syntax.hpp"

namespace weft::http {

// The first delimiter needs no line break before it, and a part without content may share the one
// that ends its head.
void MultipartParser::begin_content() {
  state_ = State::content;
  candidate_ = "\r\n";
  not_content_ = candidate_.size();
}

void MultipartParser::fill() {
  if (piece_.empty()) piece_ = next_piece();
  if (piece_.empty()) throw malformed("the multipart body ends before its last boundary");
}

std::string_view MultipartParser::take(std::size_t size) noexcept {
  const std::string_view taken = piece_.substr(0, size);
  piece_.remove_prefix(taken.size());
  return taken;
}

// How much of the piece comes before anything that could be a delimiter.
std::size_t MultipartParser::certain_content() const noexcept {
  if (const void* found =
          memmem(piece_.data(), piece_.size(), delimiter_.data(), delimiter_.size()))
    return static_cast<const char*>(found) - piece_.data();
  const std::size_t tail = piece_.size() - std::min(piece_.size(), delimiter_.size());
  for (std::size_t start = piece_.find('\r', tail); start != std::string_view::npos;
       start = piece_.find('\r', start + 1)) {
    if (delimiter_.starts_with(piece_.substr(start))) return start;
  }
  return piece_.size();
}

// A delimiter is followed by --, a line break or padding. A line that goes on otherwise is content.
bool MultipartParser::candidate_allows(char byte) const noexcept {
  if (candidate_.size() < delimiter_.size()) return byte == delimiter_[candidate_.size()];
  const bool is_space = byte == ' ' || byte == '\t' || byte == '\r';
  if (candidate_.size() == delimiter_.size()) return is_space || byte == '-';
  if (candidate_.back() == '-') return byte == '-';
  return candidate_.back() == '\r' ? byte == '\n' : is_space;
}

// Gives the candidate if it proves to be content. No delimiter can start inside it, since a
// boundary has no line break.
std::string_view MultipartParser::extend_candidate() {
  while (!piece_.empty()) {
    if (!candidate_allows(piece_.front())) {
      released_.assign(candidate_, std::exchange(not_content_, 0));
      candidate_.clear();
      return released_;
    }
    candidate_ += take(1);
    if (candidate_.size() == delimiter_.size() + 2) {
      head_.assign(candidate_, delimiter_.size());
      state_ = head_ == "--" ? State::epilogue : State::head;
      break;
    }
  }
  return {};
}

std::string_view MultipartParser::read_content() {
  while (state_ == State::content) {
    fill();
    if (candidate_.empty()) {
      if (const std::size_t size = certain_content(); size > 0) return take(size);
    }
    if (const std::string_view content = extend_candidate(); !content.empty()) return content;
  }
  return {};
}

std::optional<std::string> MultipartParser::next_head(std::size_t max_size) {
  while (state_ == State::content) read_content();
  // Reading to the end keeps the connection usable.
  while (state_ == State::epilogue) {
    if (next_piece().empty()) state_ = State::ended;
  }
  if (state_ == State::ended) return std::nullopt;

  while (!head_.ends_with("\r\n\r\n")) {
    fill();
    const std::size_t size = std::min(piece_.find('\n'), piece_.size() - 1) + 1;
    if (head_.size() + size > max_size) {
      throw Rejection(Rejection::Reason::header_too_large, 413,
                      "a part's headers are larger than " + std::to_string(max_size) + " bytes");
    }
    head_ += take(size);
  }
  std::string_view lines = head_;
  if (trimmed(take_until(lines, '\n')) != "\r") throw malformed("text follows a boundary");
  lines.remove_suffix(2);
  std::string head(lines);
  std::string().swap(head_);
  begin_content();
  return head;
}

}  // namespace weft::http
