#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::server {

/// One part of a pattern between slashes.
struct Segment {
  enum class Kind { literal, parameter, rest };

  Kind kind = Kind::literal;
  std::string text;  // Or the parameter's name.
};

/// Throws `std::invalid_argument`.
std::vector<Segment> parse_pattern(std::string_view pattern);

/// `b.test` or `*.b.test`, in lower case and without a last dot. Throws `std::invalid_argument`.
std::string parse_host_pattern(std::string_view pattern);

}  // namespace weft::server
