// Splits a multipart body (RFC 2046) at its boundaries.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace weft::http {

/// Gives the content as views into the body's own pieces, however those fall. It copies only heads,
/// and the few bytes that may be the start of a delimiter. Its calls throw a `Rejection`, and what
/// `next_piece` does. After `Cancelled` they may be called again.
class MultipartParser {
 public:
  /// Skips what is left of the current part, and gives the header lines of the next. Empty after
  /// the last part.
  std::optional<std::string> next_head(std::size_t max_size);
  /// The next piece of the current part, which lasts until the next call. Empty at its end.
  std::string_view read_content();

 protected:
  explicit MultipartParser(std::string_view boundary) : delimiter_("\r\n--") {
    delimiter_ += boundary;
    begin_content();  // Of the preamble.
  }
  ~MultipartParser() = default;

  /// Waits for the next piece of the body. Empty at its end.
  virtual std::string_view next_piece() = 0;

 private:
  enum class State { content, head, epilogue, ended };

  void begin_content();
  void fill();
  std::string_view take(std::size_t size) noexcept;
  [[nodiscard]] std::size_t certain_content() const noexcept;
  [[nodiscard]] bool candidate_allows(char byte) const noexcept;
  std::string_view extend_candidate();

  std::string delimiter_;
  State state_ = State::content;
  std::string_view piece_;
  std::string candidate_;        // What may turn out to be a delimiter and the two bytes after it.
  std::size_t not_content_ = 0;  // How much of the candidate's start came before the content.
  std::string released_;         // The last candidate that was content after all.
  std::string head_;             // From the end of the delimiter.
};

}  // namespace weft::http
