#pragma once

#include <span>
#include <string_view>

#include "weft/http/request_head.hpp"

namespace weft::http1 {

/// Parses a request's first line, however it is split. llhttp cannot: it knows a fixed list of
/// methods, and refuses the bytes beyond ASCII that curl sends unescaped.
class RequestLine {
 public:
  /// It fills in the method, the target's text and the protocol.
  explicit RequestLine(http::RequestHead& head) noexcept : head_(head) {}

  void reset() noexcept { stage_ = Stage::before; }
  /// Removes what it has parsed from `input`. True once the line is complete. Throws a `Rejection`.
  bool parse(std::span<char>& input);

  /// False while there has been nothing but empty lines.
  [[nodiscard]] bool begun() const noexcept { return stage_ != Stage::before; }
  [[nodiscard]] bool complete() const noexcept { return stage_ >= Stage::complete; }
  /// Whether it was what an HTTP/2 client sends first. No fields follow that.
  [[nodiscard]] bool is_http2_preface() const noexcept { return stage_ == Stage::http2; }

 private:
  enum class Stage { before, method, target, version, preface, complete, http2 };

  void skip_empty_lines(std::string_view& rest);
  void parse_method(std::string_view& rest);
  void parse_target(std::string_view& rest);
  void parse_version(std::string_view& rest);
  void parse_preface(std::string_view& rest);

  http::RequestHead& head_;
  Stage stage_ = Stage::before;
  std::size_t matched_ = 0;  // Bytes of the version, or of the preface's end.
  char major_ = 0;
  char minor_ = 0;
};

}  // namespace weft::http1
