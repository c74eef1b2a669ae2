#include "http/http1/request_line.hpp"

#include <algorithm>

#include "weft/http/rejection.hpp"

namespace weft::http1 {
namespace {

[[noreturn]] void reject_version() {
  throw http::Rejection(http::Rejection::Reason::unsupported, 505,
                        "the HTTP version must be 1.1 or 1.0");
}

/// Removes and returns the bytes before the first space or control character.
std::string_view take_word(std::string_view& text) noexcept {
  const auto* end =
      std::ranges::find_if(text, [](unsigned char byte) { return byte <= ' ' || byte == 0x7F; });
  const std::string_view word(text.begin(), end);
  text.remove_prefix(word.size());
  return word;
}

}  // namespace

bool RequestLine::parse(std::span<char>& input) {
  std::string_view rest(input.data(), input.size());
  if (stage_ == Stage::before) skip_empty_lines(rest);
  if (stage_ == Stage::method) parse_method(rest);
  if (stage_ == Stage::target) parse_target(rest);
  if (stage_ == Stage::version) parse_version(rest);
  if (stage_ == Stage::preface) parse_preface(rest);
  input = input.last(rest.size());
  return complete();
}

void RequestLine::skip_empty_lines(std::string_view& rest) {
  while (rest.starts_with('\r') || rest.starts_with('\n')) rest.remove_prefix(1);
  if (rest.starts_with('\x16')) throw http::malformed("this port speaks plain HTTP, not TLS");
  if (!rest.empty()) stage_ = Stage::method;
}

void RequestLine::parse_method(std::string_view& rest) {
  const std::string_view word = take_word(rest);
  head_.method += word;
  if ((!word.empty() && !http::is_token(word)) ||
      (!rest.empty() && (rest.front() != ' ' || head_.method.empty())))
    throw http::malformed("the request does not start with a method");
  if (rest.empty()) return;
  rest.remove_prefix(1);
  stage_ = Stage::target;
}

void RequestLine::parse_target(std::string_view& rest) {
  head_.target.text() += take_word(rest);
  if (rest.empty()) return;
  if (head_.target.text().empty())
    throw http::malformed("one space and the target must follow the method");
  if (rest.front() == '\r') reject_version();
  if (rest.front() != ' ')
    throw http::malformed("the target has a character that must be percent-encoded");
  rest.remove_prefix(1);
  stage_ = Stage::version;
  matched_ = 0;
}

void RequestLine::parse_version(std::string_view& rest) {
  constexpr std::string_view usual = "HTTP/1.1\r\n";
  if (matched_ == 0 && rest.starts_with(usual)) [[likely]] {
    major_ = minor_ = '1';
    rest.remove_prefix(matched_ = usual.size());
  }
  for (; matched_ < usual.size(); ++matched_, rest.remove_prefix(1)) {
    if (rest.empty()) return;
    const char byte = rest.front();
    if (usual[matched_] == '1' ? byte < '0' || byte > '9' : byte != usual[matched_]) {
      throw http::malformed(matched_ < 8 ? "the protocol is not HTTP, or the target has a space"
                                         : "the first line must end in CR LF");
    }
    if (usual[matched_] == '1') major_ = std::exchange(minor_, byte);
  }
  matched_ = 0;
  if (major_ == '2' && minor_ == '0' && head_.method == "PRI" && head_.target.text() == "*") {
    stage_ = Stage::preface;
    return;
  }
  if (major_ != '1') reject_version();
  head_.protocol =
      minor_ == '0' ? "HTTP/1.0" : "HTTP/1.1";  // A later minor version is read as 1.1.
  stage_ = Stage::complete;
}

void RequestLine::parse_preface(std::string_view& rest) {
  constexpr std::string_view end = "\r\nSM\r\n\r\n";
  for (; matched_ < end.size(); ++matched_, rest.remove_prefix(1)) {
    if (rest.empty()) return;
    if (rest.front() != end[matched_]) reject_version();
  }
  stage_ = Stage::http2;
}

}  // namespace weft::http1
