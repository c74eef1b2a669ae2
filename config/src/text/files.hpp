#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace weft::config {

constexpr std::size_t max_file_bytes = std::size_t{1} << 20U;
constexpr std::string_view utf8_byte_order_mark = "\xEF\xBB\xBF";

/// The bytes of a file or pipe. If it is unreadable or too large, throws a Fault at `place`.
std::string read_bytes(const std::filesystem::path& file, const std::string& place);

/// UTF-8, or UTF-16 with a byte order mark, as UTF-8 with no mark and only LF line ends.
/// Anything else, or a control character, throws a Fault that names `file` and the line.
std::string decode_text(std::string_view bytes, const std::string& file);

bool is_utf8(std::string_view bytes);

}  // namespace weft::config
