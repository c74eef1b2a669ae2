#pragma once

#include <string>
#include <string_view>

namespace weft::rpc {

/// Decodes base64 that comes in pieces, in the standard alphabet or that of URLs. Padding may come
/// in the middle, since gRPC-Web's text encodes each frame by itself. OpenSSL's decoder stops
/// there.
class Base64Decoder {
 public:
  /// Appends the bytes that `text` completes. False at a character that is not base64.
  [[nodiscard]] bool add(std::string_view text, std::string& out) {
    for (const char letter : text) {
      if (const int value = value_of(letter); value >= 0) {
        bits_ = bits_ << 6U | static_cast<unsigned>(value);
        count_ += 6;
        if (count_ < 8) continue;
        count_ -= 8;
        out += static_cast<char>(bits_ >> count_);
      } else if (letter == '=') {
        count_ = 0;
      } else if (letter != '\r' && letter != '\n') {
        return false;
      }
    }
    return true;
  }

 private:
  static int value_of(char letter) noexcept {
    if (letter >= 'A' && letter <= 'Z') return letter - 'A';
    if (letter >= 'a' && letter <= 'z') return letter - 'a' + 26;
    if (letter >= '0' && letter <= '9') return letter - '0' + 52;
    if (letter == '+' || letter == '-') return 62;
    return letter == '/' || letter == '_' ? 63 : -1;
  }

  unsigned bits_ = 0;
  unsigned count_ = 0;  // Of the lowest bits, which are not in a byte yet.
};

}  // namespace weft::rpc
