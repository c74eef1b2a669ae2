#include "websocket/handshake.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "handlers/origin.hpp"
#include "weft/http/fields.hpp"
#include "weft/http/request_context.hpp"

namespace weft::websocket {
namespace {

// Sixteen bytes in Base64.
bool is_key(std::string_view key) noexcept {
  static constexpr http::Alphabet base64("+/");
  return key.size() == 24 && key.ends_with("==") && base64.spells(key.substr(0, 22));
}

std::string accept_value(std::string_view key) {
  const std::string text = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  if (!SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data()))
    throw std::runtime_error("OpenSSL has no SHA-1, which a WebSocket's handshake needs");
  std::array<unsigned char, 29> encoded{};
  const int size = EVP_EncodeBlock(encoded.data(), digest.data(), digest.size());
  return {encoded.begin(), encoded.begin() + size};
}

// A page under HTTPS may come through a proxy that has ended TLS, but never the other way round.
bool is_own_origin(std::string_view origin, const Request& request) {
  const bool is_secure = origin.starts_with("https://");
  if (!is_secure && (request.tls() || !origin.starts_with("http://"))) return false;
  const std::string_view usual_port = is_secure ? ":443" : ":80";
  std::string_view host = request.host();
  if (host.ends_with(usual_port)) host.remove_suffix(usual_port.size());
  return http::iequals(origin.substr(origin.find("//") + 2), host);
}

// A browser sends the user's cookies with any site's WebSocket, and CORS does not apply to it.
void check_origin(const Request& request, const WebSocketOptions& options) {
  for (const std::string_view origin : request.headers().get_all("Origin")) {
    const auto allows = [origin](std::string_view listed) {
      return listed == "*" || http::iequals(listed, origin);
    };
    if (!is_own_origin(origin, request) && std::ranges::none_of(options.origins, allows))
      throw Error(403, "this route accepts no WebSocket from that origin");
  }
}

std::string_view choose_protocol(const Headers& asked, const WebSocketOptions& options) {
  const std::string offered = http::joined(asked, "Sec-WebSocket-Protocol", ",");
  for (const std::string& protocol : options.protocols) {
    for (std::string_view rest = offered; !rest.empty();) {
      if (http::trimmed(http::take_until(rest, ',')) == protocol) return protocol;
    }
  }
  return {};
}

}  // namespace

WebSocketOptions checked(WebSocketOptions options) {
  for (std::string& origin : options.origins) origin = server::parse_origin(origin);
  for (const std::string& protocol : options.protocols) {
    if (!http::is_token(protocol))
      throw std::invalid_argument('"' + protocol + "\" is not the name of a subprotocol");
  }
  if (options.ping_interval <= Duration::zero())
    throw std::invalid_argument("a WebSocket's ping_interval must be positive");
  return options;
}

std::string_view negotiate(const Request& request, Response& response,
                           const WebSocketOptions& options) {
  const Headers& asked = request.headers();
  if (request.method() != "GET" || request.protocol() != "HTTP/1.1" ||
      !asked.has_token("Upgrade", "websocket") || !asked.has_token("Connection", "upgrade") ||
      asked.get("Sec-WebSocket-Version") != "13") {
    response.header("Upgrade", "websocket").header("Sec-WebSocket-Version", "13");
    throw Error(426, "this route takes only a WebSocket of version 13, over HTTP/1.1");
  }
  const std::string key = http::joined(asked, "Sec-WebSocket-Key", ",");
  if (!is_key(key)) throw http::malformed("Sec-WebSocket-Key must be 16 bytes in Base64");
  if (http::RequestContext::of(request).head().has_body)
    throw http::malformed("a WebSocket's handshake has no body");
  check_origin(request, options);

  response.header("Sec-WebSocket-Accept", accept_value(key));
  const std::string_view protocol = choose_protocol(asked, options);
  if (!protocol.empty()) response.header("Sec-WebSocket-Protocol", protocol);
  return protocol;
}

}  // namespace weft::websocket
