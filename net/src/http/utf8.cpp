#include "weft/http/utf8.hpp"

#include <simdjson.h>

namespace weft::http {

bool is_utf8(std::string_view bytes) noexcept {
  return bytes.empty() || simdjson::validate_utf8(bytes.data(), bytes.size());
}

}  // namespace weft::http
