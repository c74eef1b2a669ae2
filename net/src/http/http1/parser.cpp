#include "http/http1/parser.hpp"

#include <cstring>
#include <new>

#include "weft/http/rejection.hpp"
#include "weft/http/syntax.hpp"

namespace weft::http1 {
namespace {

constexpr std::string_view http_slash = "HTTP/";

// An exception must not pass through llhttp's C frames.
template <class Step>
int guarded(Step step) noexcept {
  try {
    step();
    return HPE_OK;
  } catch (const std::bad_alloc&) {
    return -1;
  }
}

}  // namespace

const llhttp_settings_t& Parser::callbacks() noexcept {
  static constexpr llhttp_settings_t settings = [] {
    llhttp_settings_t made{};
    made.on_message_begin = [](llhttp_t* state) {
      of(state).stage_ = Stage::first_line;
      return 0;
    };
    made.on_url = [](llhttp_t* state, const char* at, std::size_t size) {
      return guarded([&] { of(state).parts_.target.append(at, size); });
    };
    // llhttp also takes RTSP/1.0 and ICE/1.0, and before 9.3 does not say which it was.
    made.on_version = [](llhttp_t* state, const char* at, std::size_t size) {
      Parser& self = of(state);
      if (size == 0 || std::exchange(self.stage_, Stage::fields) == Stage::fields) return 0;
      if (self.follows_http_slash(at)) return 0;
      llhttp_set_error_reason(state, "the protocol is not HTTP");
      return static_cast<int>(HPE_USER);
    };
    made.on_header_field = [](llhttp_t* state, const char* at, std::size_t size) {
      return guarded([&] { of(state).builder_.extend_name(of(state).fields(), {at, size}); });
    };
    made.on_header_value = [](llhttp_t* state, const char* at, std::size_t size) {
      return guarded([&] { of(state).builder_.extend_value(of(state).fields(), {at, size}); });
    };
    made.on_header_value_complete = [](llhttp_t* state) {
      return guarded([&] { of(state).builder_.end_field(of(state).fields()); });
    };
    made.on_headers_complete = [](llhttp_t* state) -> int {
      of(state).stage_ = Stage::body;
      return HPE_PAUSED;
    };
    made.on_body = [](llhttp_t* state, const char* at, std::size_t size) {
      Parser& self = of(state);
      std::memmove(self.piece_end_, at, size);
      self.piece_end_ += size;
      self.last_data_end_ = at + size;
      return 0;
    };
    made.on_message_complete = [](llhttp_t* /*state*/) -> int { return HPE_PAUSED; };
    return made;
  }();
  return settings;
}

Parser::Parser(llhttp_type_t type, Parts parts) noexcept : parts_(parts) {
  llhttp_init(&state_, type, &callbacks());
  state_.data = this;
}

void Parser::next_message() noexcept {
  llhttp_reset(&state_);
  stage_ = Stage::before;
  line_tail_.clear();
  builder_ = {};
}

bool Parser::follows_http_slash(const char* version) const {
  const std::string_view before(input_.data(), version);
  if (before.size() >= http_slash.size()) return before.ends_with(http_slash);
  return (line_tail_ + std::string(before)).ends_with(http_slash);
}

bool Parser::parse_head(std::span<char>& input) {
  if (execute(input)) return true;
  if (in_first_line()) {
    const std::span<char> tail = input_.last(std::min(input_.size(), http_slash.size()));
    line_tail_.append(tail.data(), tail.size());
    line_tail_.erase(0, line_tail_.size() - std::min(line_tail_.size(), http_slash.size()));
  }
  return false;
}

bool Parser::parse_chunks(std::span<char>& input, std::string_view& piece) {
  char* const start = piece_end_ = input.data();
  llhttp_resume(&state_);
  const bool ended = execute(input);
  piece = {start, piece_end_};
  return ended;
}

// True if a callback has paused it.
bool Parser::execute(std::span<char>& input) {
  input_ = input;
  const llhttp_errno_t result = llhttp_execute(&state_, input.data(), input.size());
  if (result != HPE_OK && result != HPE_PAUSED && result != HPE_PAUSED_H2_UPGRADE) reject(result);
  input =
      input.subspan(result == HPE_OK ? input.size() : llhttp_get_error_pos(&state_) - input.data());
  return result != HPE_OK;
}

void Parser::reject(llhttp_errno_t error) const {
  using http::Rejection;
  const char* position = llhttp_get_error_pos(&state_);
  const std::string_view rest(position, input_.data() + input_.size());
  const std::string_view reason = llhttp_get_error_reason(&state_);

  if (error == HPE_INVALID_METHOD) {
    if (input_.front() == '\x16') throw http::malformed("this port speaks plain HTTP, not TLS");
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (word.empty() || http::is_token(word)) {
      throw Rejection(Rejection::Reason::unsupported, 501, "the method is not known");
    }
  }
  if (error == HPE_INVALID_VERSION && reason == "Invalid HTTP version") {
    throw Rejection(Rejection::Reason::unsupported, 505, "the HTTP version must be 1.1 or 1.0");
  }
  if (error == HPE_INVALID_URL)
    throw http::malformed("the target has a character that must be percent-encoded");
  throw http::malformed(std::string(reason));
}

}  // namespace weft::http1
