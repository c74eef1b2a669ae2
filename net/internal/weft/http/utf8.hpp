#pragma once

#include <string_view>

namespace weft::http {

bool is_utf8(std::string_view bytes) noexcept;

}  // namespace weft::http
