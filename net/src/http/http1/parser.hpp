#pragma once

#include <llhttp.h>

#include <span>
#include <string_view>

#include "http/http1/request_line.hpp"
#include "weft/http/fields.hpp"

namespace weft::http1 {

/// llhttp, made to stop at the end of a head and at the end of a chunked body. Each call removes
/// what it has parsed from the front of `input`, and throws a `Rejection` for bad syntax.
class Parser {
 public:
  /// Where a message's parts go.
  struct Parts {
    RequestLine* request_line;  ///< Null for a reply.
    Headers& headers;
    Headers& trailers;
  };

  explicit Parser(Parts parts) noexcept;
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  void next_message() noexcept;

  /// True once the head is complete.
  bool parse_head(std::span<char>& input);
  /// Strips the framing in place, so that many small chunks make one piece. True at the body's end.
  bool parse_chunks(std::span<char>& input, std::string_view& piece);
  /// How much of the input came after the last byte of that piece.
  [[nodiscard]] std::size_t bytes_after_piece() const noexcept {
    return input_.data() + input_.size() - last_data_end_;
  }

  [[nodiscard]] bool in_request_line() const noexcept {
    return parts_.request_line && !parts_.request_line->complete();
  }
  /// After the head. A reply's fields have no meaning to the parser.
  void expect_chunks() noexcept {
    state_.flags |= F_CHUNKED;
    at_size_line_ = !parts_.request_line;
  }
  /// Whether a reply has had a bare line feed or a padded chunk size. Its sender may then frame
  /// messages in other ways than Weft does.
  [[nodiscard]] bool was_irregular() const noexcept { return irregular_; }
  [[nodiscard]] const llhttp_t& state() const noexcept { return state_; }

 private:
  static const llhttp_settings_t& callbacks() noexcept;
  static Parser& of(llhttp_t* state) noexcept { return *static_cast<Parser*>(state->data); }

  Headers& fields() noexcept { return in_body_ ? parts_.trailers : parts_.headers; }
  bool execute(std::span<char>& input);
  void mend_size_line(std::span<char>& input);
  void inspect_framing(const char* end) noexcept;

  llhttp_t state_{};
  llhttp_t at_start_{};
  Parts parts_;
  http::RawFields::Builder builder_;
  bool begun_ = false;
  bool in_body_ = false;
  bool irregular_ = false;
  bool at_size_line_ = false;  // Of a reply's chunk.
  bool ended_ = false;
  char last_framing_byte_ = 0;
  const char* inspected_to_ = nullptr;
  std::span<char> input_;
  char* piece_end_ = nullptr;
  const char* last_data_end_ = nullptr;
};

}  // namespace weft::http1
