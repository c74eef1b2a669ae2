#pragma once

#include <string_view>

namespace weft::detail {

/// Writes `message` as a line of the scheduler's. A full pipe blocks it.
void print_line(std::string_view message) noexcept;

/// The same on a thread of its own, so that the caller never blocks. While a few such lines are
/// stuck, further ones are dropped.
void print_line_in_background(std::string_view message) noexcept;

}  // namespace weft::detail
