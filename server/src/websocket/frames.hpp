// The wire format of RFC 6455, section 5. Nothing here waits.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "weft/net/memory.hpp"
#include "weft/server/websocket.hpp"

namespace weft::websocket {

enum class Opcode : std::uint8_t { continuation, text, binary, close = 8, ping, pong };

constexpr bool is_control(Opcode opcode) noexcept { return opcode >= Opcode::close; }
inline Opcode opcode_of(const Message& message) noexcept {
  return message.is_text() ? Opcode::text : Opcode::binary;
}

namespace close_code {
inline constexpr int normal = 1000, going_away = 1001, protocol_error = 1002,
                     unsupported_data = 1003, none_given = 1005, lost = 1006, invalid_text = 1007,
                     policy_violation = 1008, too_large = 1009, internal_error = 1011,
                     try_again_later = 1013;
}

/// Input for which the connection must be closed with `code`.
struct Violation : std::runtime_error {
  Violation(int closes_with, const std::string& reason)
      : std::runtime_error(reason), code(closes_with) {}

  int code;
};

/// The header of an unmasked frame that holds a whole message.
class FrameHeader {
 public:
  FrameHeader(Opcode opcode, std::uint64_t payload_size) noexcept;
  [[nodiscard]] std::string_view bytes() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::array<char, 10> bytes_;
  std::size_t size_ = 2;
};

/// Throws `std::invalid_argument` for a code that may not be sent.
std::string close_payload(int code, std::string_view reason);
/// Throws a `Violation`.
CloseStatus parse_close_payload(std::string_view payload);

/// Puts messages together from frames, however those are split into reads.
class FrameParser {
 public:
  enum class Sender { client, server };

  /// A whole message, or a control frame.
  struct Parsed {
    Opcode opcode;
    std::string payload;
  };

  /// A message is charged from its first byte until `release_message`.
  FrameParser(Sender sender, std::size_t max_message_size, net::Charge charge) noexcept
      : expects_mask_(sender == Sender::client),
        max_message_size_(max_message_size),
        charge_(std::move(charge)) {}

  /// Takes from `input` until something is whole, or all of it. Throws a `Violation`.
  std::optional<Parsed> parse(std::string_view& input);
  /// Whether it has a part of a frame or of a message.
  [[nodiscard]] bool is_midway() const noexcept { return header_size_ > 0 || message_opcode_; }
  /// Ends the charge for the last message that it gave.
  void release_message() noexcept {
    if (!message_opcode_) charge_.clear();
  }

 private:
  bool take_header(std::string_view& input);
  void check_first_bytes() const;
  void begin_frame();
  void make_room(std::size_t more);
  std::optional<Parsed> end_frame();
  [[nodiscard]] Opcode opcode() const noexcept { return static_cast<Opcode>(header_[0] & 0x0FU); }
  [[nodiscard]] bool is_final() const noexcept { return header_[0] & 0x80U; }
  [[nodiscard]] std::size_t length_size() const noexcept;

  const bool expects_mask_;
  const std::size_t max_message_size_;
  std::array<unsigned char, 14> header_{};
  std::size_t header_size_ = 0;
  bool in_payload_ = false;
  std::uint64_t payload_left_ = 0;
  std::array<unsigned char, 4> mask_{};   // Turned so that it starts at the next byte.
  std::optional<Opcode> message_opcode_;  // Set while a message is incomplete.
  std::string message_;
  std::string control_;
  net::Charge charge_;
};

}  // namespace weft::websocket
