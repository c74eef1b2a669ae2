#include "weft/server/websocket.hpp"

#include "websocket/session.hpp"
#include "weft/http/utf8.hpp"
#include "weft/metrics/text.hpp"

namespace weft {

Message::Message(std::string text)
    : Message(http::is_utf8(text) ? std::move(text) : detail::valid_utf8(text), true) {}

const std::string& Message::text() const {
  if (!is_text_) throw Error(415, "the message must be text");
  return bytes_;
}

std::optional<Message> WebSocket::read() { return session_.read(); }

bool WebSocket::write(std::string_view text) {
  return http::is_utf8(text) ? session_.write(websocket::Opcode::text, text)
                             : write(Message(std::string(text)));
}

bool WebSocket::write(const Message& message) {
  return session_.write(websocket::opcode_of(message), message.bytes());
}

bool WebSocket::post(std::string_view text) {
  return http::is_utf8(text) ? session_.post(websocket::Opcode::text, text)
                             : post(Message(std::string(text)));
}

bool WebSocket::post(const Message& message) noexcept {
  return session_.post(websocket::opcode_of(message), message.bytes());
}

void WebSocket::close(int code, std::string_view reason) { session_.close(code, reason); }
std::string_view WebSocket::protocol() const noexcept { return session_.protocol(); }
CloseStatus WebSocket::close_status() const { return session_.close_status(); }

}  // namespace weft
