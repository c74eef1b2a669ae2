#include "websocket/frames.hpp"

#include "targets.hpp"
#include "weft/metrics/text.hpp"

namespace weft::fuzz {
namespace {

using websocket::FrameParser;
using websocket::Opcode;

constexpr std::size_t largest_message = 300;

struct Heard {
  std::vector<std::pair<Opcode, std::string>> messages;
  int close_code = 0;

  bool operator==(const Heard&) const = default;
};

Heard hear(FrameParser::Sender sender, const std::vector<std::string_view>& pieces) {
  FrameParser parser(sender, largest_message, net::Charge());
  Heard heard;
  try {
    for (std::string_view piece : pieces) {
      while (std::optional<FrameParser::Parsed> parsed = parser.parse(piece)) {
        if (parsed->opcode == Opcode::close) websocket::parse_close_payload(parsed->payload);
        heard.messages.emplace_back(parsed->opcode, std::move(parsed->payload));
      }
      require(piece.empty(), "all input is taken");
    }
  } catch (const websocket::Violation& violation) {
    heard.close_code = violation.code;
    require(websocket::close_payload(violation.code, violation.what()).size() <= 125,
            "a violation can be told to the client");
  }
  return heard;
}

void parse_websocket_frames(std::string_view input) {
  const std::string_view bytes = input.substr(1);
  Heard whole = hear(FrameParser::Sender::client, {bytes});
  require(whole == hear(FrameParser::Sender::client, in_pieces(bytes, input[0])),
          "how the bytes are split does not matter");
  std::string written;
  for (const auto& [opcode, payload] : whole.messages) {
    require(payload.size() <= (is_control(opcode) ? 125 : largest_message), "sizes are limited");
    require(opcode != Opcode::text || detail::valid_utf8(payload) == payload, "text is UTF-8");
    written.append(websocket::FrameHeader(opcode, payload.size()).bytes()).append(payload);
  }
  whole.close_code = 0;
  require(whole == hear(FrameParser::Sender::server, {written}), "what is written reads back");
}

std::string masked_frame(int first_byte, std::string payload) {
  const std::string mask = "\1\2\3\4";
  std::string frame(websocket::FrameHeader(Opcode::text, payload.size()).bytes());
  frame[0] = static_cast<char>(first_byte);
  frame[1] = static_cast<char>(frame[1] | 0x80);
  for (std::size_t index = 0; index < payload.size(); ++index)
    payload[index] = static_cast<char>(payload[index] ^ mask[index % 4]);
  return frame + mask + payload;
}

}  // namespace

Target websocket_frames() {
  return {parse_websocket_frames,
          {"a" + masked_frame(0x81, "hello") + masked_frame(0x88, "\3\350bye"),
           "\2" + masked_frame(0x01, "caf\303") + masked_frame(0x89, "ping") +
               masked_frame(0x80, "\251"),
           "z" + masked_frame(0x82, std::string(200, 'x')) + masked_frame(0x8A, ""),
           "z" + masked_frame(0x82, std::string(70'000, 'x')).substr(0, 40)}};
}

}  // namespace weft::fuzz
