#include "websocket/frames.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "weft/http/utf8.hpp"
#include "weft/metrics/text.hpp"

namespace weft::websocket {
namespace {

constexpr std::size_t max_control_size = 125;
constexpr unsigned two_byte_length = 126, eight_byte_length = 127;

constexpr bool may_be_sent(int code) noexcept {
  return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
         (code >= 3000 && code <= 4999);
}

void require(bool holds, const char* rule) {
  if (!holds) throw Violation(close_code::protocol_error, rule);
}

void unmask(std::span<char> bytes, std::array<unsigned char, 4>& mask) noexcept {
  using Block [[gnu::vector_size(16)]] = std::uint32_t;
  std::uint32_t word = 0;
  std::memcpy(&word, mask.data(), sizeof word);
  std::size_t done = 0;
#pragma GCC unroll 4
  for (; done + sizeof(Block) <= bytes.size(); done += sizeof(Block)) {
    Block block;
    std::memcpy(&block, &bytes[done], sizeof block);
    block ^= word;
    std::memcpy(&bytes[done], &block, sizeof block);
  }
  for (; done < bytes.size(); ++done) bytes[done] = static_cast<char>(bytes[done] ^ mask[done % 4]);
  std::ranges::rotate(mask, mask.begin() + done % 4);
}

}  // namespace

FrameHeader::FrameHeader(Opcode opcode, std::uint64_t payload_size) noexcept {
  bytes_[0] = static_cast<char>(0x80U | static_cast<unsigned>(opcode));
  bytes_[1] = static_cast<char>(payload_size);
  if (payload_size < two_byte_length) return;
  const bool is_short = payload_size <= UINT16_MAX;
  bytes_[1] = static_cast<char>(is_short ? two_byte_length : eight_byte_length);
  for (int shift = is_short ? 8 : 56; shift >= 0; shift -= 8)
    bytes_[size_++] = static_cast<char>(payload_size >> shift);
}

std::string close_payload(int code, std::string_view reason) {
  if (!may_be_sent(code)) {
    throw std::invalid_argument("a WebSocket cannot close with " + std::to_string(code) +
                                "; an application's own codes are from 4000 to 4999");
  }
  std::string text = detail::valid_utf8(reason.substr(0, 2 * max_control_size));
  text.resize(std::min(text.size(), max_control_size - 2));
  while (!http::is_utf8(text)) text.pop_back();
  return std::string{static_cast<char>(code >> 8), static_cast<char>(code)} + text;
}

CloseStatus parse_close_payload(std::string_view payload) {
  if (payload.empty()) return {close_code::none_given};
  require(payload.size() >= 2, "a close code has two bytes");
  const int code =
      static_cast<unsigned char>(payload[0]) << 8 | static_cast<unsigned char>(payload[1]);
  require(may_be_sent(code), "that close code may not be sent");
  if (!http::is_utf8(payload.substr(2)))
    throw Violation(close_code::invalid_text, "the reason is not in UTF-8");
  return {code, std::string(payload.substr(2))};
}

std::optional<FrameParser::Parsed> FrameParser::parse(std::string_view& input) {
  while (in_payload_ || take_header(input)) {
    const std::string_view piece = input.substr(0, payload_left_);
    if (!is_control(opcode())) make_room(piece.size());
    std::string& payload = is_control(opcode()) ? control_ : message_;
    payload += piece;
    if (expects_mask_) unmask(std::span(payload).last(piece.size()), mask_);
    input.remove_prefix(piece.size());
    payload_left_ -= piece.size();
    if (payload_left_ > 0) break;
    if (std::optional<Parsed> parsed = end_frame()) return parsed;
  }
  return std::nullopt;
}

std::size_t FrameParser::length_size() const noexcept {
  const unsigned length = header_[1] & 0x7FU;
  return length == eight_byte_length ? 8 : length == two_byte_length ? 2 : 0;
}

bool FrameParser::take_header(std::string_view& input) {
  const auto take_up_to = [&](std::size_t size) {
    for (; header_size_ < size && !input.empty(); input.remove_prefix(1))
      header_[header_size_++] = input.front();
    return header_size_ >= size;
  };
  if (!take_up_to(2)) return false;
  check_first_bytes();
  if (!take_up_to(2 + length_size() + (expects_mask_ ? mask_.size() : 0))) return false;
  begin_frame();
  return true;
}

void FrameParser::check_first_bytes() const {
  require((header_[0] & 0x70U) == 0, "a reserved bit is set, but no extension was agreed on");
  require(((header_[1] & 0x80U) != 0) == expects_mask_, "only a client masks, and it must");
  require(opcode() <= (is_control(opcode()) ? Opcode::pong : Opcode::binary),
          "the opcode is unknown");
  if (is_control(opcode())) {
    return require(is_final() && (header_[1] & 0x7FU) <= max_control_size,
                   "a control frame is whole, and has at most 125 bytes");
  }
  require((opcode() == Opcode::continuation) == message_opcode_.has_value(),
          "the fragments are out of order");
}

void FrameParser::begin_frame() {
  const std::span<const unsigned char> length = std::span(header_).subspan(2, length_size());
  payload_left_ = length.empty() ? header_[1] & 0x7FU : 0;
  for (const unsigned char byte : length) payload_left_ = payload_left_ << 8U | byte;
  require(payload_left_ <= INT64_MAX, "the length is out of range");
  std::copy_n(header_.begin() + 2 + length.size(), mask_.size(), mask_.begin());
  in_payload_ = true;
  if (is_control(opcode())) return;
  if (payload_left_ > max_message_size_ - message_.size()) {
    throw Violation(close_code::too_large,
                    "the message is larger than " + std::to_string(max_message_size_) + " bytes");
  }
  if (!message_opcode_) message_opcode_ = opcode();
}

// It grows with what has come, since a length costs the client nothing to declare.
void FrameParser::make_room(std::size_t more) {
  const std::size_t needed = message_.size() + more;
  if (needed <= message_.capacity()) return;
  const std::size_t declared = message_.size() + payload_left_;
  const std::size_t capacity = std::min(4 * needed, is_final() ? declared : max_message_size_);
  if (!charge_.try_grow(capacity, declared))
    throw Violation(close_code::try_again_later, "the server has no room left for the message");
  std::string larger;  // `reserve` on the old one might double it instead.
  larger.reserve(capacity);
  message_.swap(larger += message_);
}

std::optional<FrameParser::Parsed> FrameParser::end_frame() {
  in_payload_ = false;
  header_size_ = 0;
  if (is_control(opcode())) return Parsed{opcode(), std::exchange(control_, {})};
  if (!is_final()) return std::nullopt;
  if (message_opcode_ == Opcode::text && !http::is_utf8(message_))
    throw Violation(close_code::invalid_text, "the text is not in UTF-8");
  return Parsed{*std::exchange(message_opcode_, std::nullopt), std::exchange(message_, {})};
}

}  // namespace weft::websocket
