// Keeps users' text from breaking the format that it is written into.
#pragma once

#include <string>
#include <string_view>

namespace weft::detail {

/// Replaces what is not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view text);

/// Writes backslashes and control characters as escapes.
std::string on_one_line(std::string_view text);

/// Throws `std::invalid_argument` unless Prometheus accepts `name` for a metric or a label.
void check_metric_name(std::string_view name);

}  // namespace weft::detail
