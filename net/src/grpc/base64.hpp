#pragma once

#include <openssl/evp.h>

#include <optional>
#include <string>
#include <string_view>

namespace weft::rpc {

/// Without padding, as both protocols send it.
inline std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  text.resize((bytes.size() * 4 + 2) / 3);
  return text;
}

inline std::string to_padded_base64(std::string_view bytes) {
  std::string text = to_base64(bytes);
  text.append((4 - text.size() % 4) % 4, '=');
  return text;
}

/// With or without padding.
inline std::optional<std::string> from_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('=') + 1);
  const std::string padded = std::string(text).append((4 - text.size() % 4) % 4, '=');
  std::string bytes(padded.size(), '\0');
  if (text.size() % 4 == 1 || EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                              reinterpret_cast<const unsigned char*>(padded.data()),
                                              static_cast<int>(padded.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace weft::rpc
