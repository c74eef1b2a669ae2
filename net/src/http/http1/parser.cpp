#include "http/http1/parser.hpp"

#include <cstring>
#include <new>

#include "weft/http/rejection.hpp"
#include "weft/http/syntax.hpp"

namespace weft::http1 {
namespace {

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
      of(state).in_body_ = true;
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

Parser::Parser(Parts parts) noexcept : parts_(parts) {
  llhttp_init(&at_start_, parts.request_line ? HTTP_REQUEST : HTTP_RESPONSE, &callbacks());
  at_start_.data = this;
  // It starts on each request as if it had just read a first line, which has no say in the framing.
  constexpr std::string_view stand_in = "POST / HTTP/1.1\r\n";
  if (parts.request_line) llhttp_execute(&at_start_, stand_in.data(), stand_in.size());
}

void Parser::next_message() noexcept {
  state_ = at_start_;
  begun_ = in_body_ = false;
  builder_ = {};
  if (parts_.request_line) parts_.request_line->reset();
}

bool Parser::parse_head(std::span<char>& input) {
  if (RequestLine* line = parts_.request_line) {
    if (!line->parse(input)) return false;
    if (line->is_http2_preface()) return true;
  } else if (!begun_) {
    // llhttp would also take RTSP and ICE.
    while (!input.empty() && (input.front() == '\r' || input.front() == '\n'))
      input = input.subspan(1);
    begun_ = !input.empty();
    if (begun_ && input.front() != 'H') throw http::malformed("the protocol is not HTTP");
  }
  return execute(input);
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
  if (result != HPE_OK && result != HPE_PAUSED)
    throw http::malformed(llhttp_get_error_reason(&state_));
  input =
      input.subspan(result == HPE_OK ? input.size() : llhttp_get_error_pos(&state_) - input.data());
  return result != HPE_OK;
}

}  // namespace weft::http1
