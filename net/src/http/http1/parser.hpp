#pragma once

#include <llhttp.h>

#include <span>
#include <string>
#include <string_view>

#include "weft/http/fields.hpp"

namespace weft::http1 {

/// llhttp, made to stop at the end of a head and at the end of a chunked body. Each call removes
/// what it has parsed from the front of `input`, and throws a `Rejection` for bad syntax.
class Parser {
 public:
  /// Where a message's parts go.
  struct Parts {
    std::string& target;
    Headers& headers;
    Headers& trailers;
  };

  Parser(llhttp_type_t type, Parts parts) noexcept;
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

  /// False while there has been nothing but empty lines.
  [[nodiscard]] bool begun() const noexcept { return stage_ != Stage::before; }
  [[nodiscard]] bool in_first_line() const noexcept { return stage_ == Stage::first_line; }
  /// Whether the "head" was what an HTTP/2 client sends first.
  [[nodiscard]] bool saw_http2_preface() const noexcept {
    return state_.error == HPE_PAUSED_H2_UPGRADE;
  }
  [[nodiscard]] const llhttp_t& state() const noexcept { return state_; }

 private:
  enum class Stage { before, first_line, fields, body };

  static const llhttp_settings_t& callbacks() noexcept;
  static Parser& of(llhttp_t* state) noexcept { return *static_cast<Parser*>(state->data); }

  Headers& fields() noexcept { return stage_ == Stage::body ? parts_.trailers : parts_.headers; }
  bool execute(std::span<char>& input);
  [[nodiscard]] bool follows_http_slash(const char* version) const;
  [[noreturn]] void reject(llhttp_errno_t error) const;

  llhttp_t state_{};
  Parts parts_;
  http::RawFields::Builder builder_;
  Stage stage_ = Stage::before;
  std::span<char> input_;
  std::string line_tail_;  // The last bytes of a first line that the input ended in.
  char* piece_end_ = nullptr;
  const char* last_data_end_ = nullptr;
};

}  // namespace weft::http1
