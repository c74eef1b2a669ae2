#include "http/http1/parser.hpp"

#include <algorithm>
#include <array>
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
    // llhttp would refuse a length that is repeated. The client works out a reply's framing itself.
    made.on_header_field_complete = [](llhttp_t* state) {
      if (state->type == HTTP_RESPONSE) state->header_state = 0;
      return 0;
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
      self.inspect_framing(at);
      self.inspected_to_ = at + size;
      std::memmove(self.piece_end_, at, size);
      self.piece_end_ += size;
      self.last_data_end_ = at + size;
      return 0;
    };
    made.on_chunk_complete = [](llhttp_t* state) -> int {
      of(state).at_size_line_ = state->type == HTTP_RESPONSE;
      return of(state).at_size_line_ ? HPE_PAUSED : HPE_OK;
    };
    made.on_message_complete = [](llhttp_t* state) -> int {
      of(state).ended_ = true;
      return HPE_PAUSED;
    };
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
  llhttp_set_lenient_optional_cr_before_lf(&at_start_, !parts.request_line);
  llhttp_set_lenient_spaces_after_chunk_size(&at_start_, !parts.request_line);
}

void Parser::next_message() noexcept {
  state_ = at_start_;
  begun_ = in_body_ = irregular_ = at_size_line_ = ended_ = false;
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
  input_ = input;
  for (bool paused = true; paused && !ended_; paused = ended_ || execute(input)) {
    llhttp_resume(&state_);
    if (at_size_line_) mend_size_line(input);
  }
  piece = {start, piece_end_};
  return ended_;
}

// This is the one place where llhttp cannot be told to take a bare line feed.
void Parser::mend_size_line(std::span<char>& input) {
  const auto end = std::ranges::find(input, '\n');
  if (end == input.end()) return;
  at_size_line_ = false;
  if ((end == input.begin() ? last_framing_byte_ : end[-1]) == '\r') return;
  std::span<char> line(input.begin(), end);
  if (execute(line)) return;  // The last chunk has passed, so this is no part of the reply.
  std::array line_end{'\r', '\n'};
  std::span<char> mended(line_end);
  execute(mended);
  input = {end + 1, input.end()};
  irregular_ = true;
}

// True if a callback has paused it.
bool Parser::execute(std::span<char>& input) {
  inspected_to_ = input.data();
  const llhttp_errno_t result = llhttp_execute(&state_, input.data(), input.size());
  if (result != HPE_OK && result != HPE_PAUSED)
    throw http::malformed(llhttp_get_error_reason(&state_));
  input =
      input.subspan(result == HPE_OK ? input.size() : llhttp_get_error_pos(&state_) - input.data());
  inspect_framing(input.data());
  return result != HPE_OK;
}

void Parser::inspect_framing(const char* end) noexcept {
  if (parts_.request_line || end == inspected_to_) return;
  const std::string_view bytes(inspected_to_, end);
  for (std::size_t at = 0; (at = bytes.find('\n', at)) != std::string_view::npos; ++at) {
    if ((at > 0 ? bytes[at - 1] : last_framing_byte_) != '\r') irregular_ = true;
  }
  const auto has = [bytes](const char* text) { return bytes.find(text) != std::string_view::npos; };
  if ((state_.flags & F_CHUNKED) && (has(" \r") || has(" ;") || bytes.ends_with(' ')))
    irregular_ = true;
  last_framing_byte_ = bytes.back();
}

}  // namespace weft::http1
