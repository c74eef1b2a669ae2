#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "weft/http/error.hpp"
#include "weft/http/syntax.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::rpc {

[[noreturn]] inline void reject_timeout(std::string_view field) {
  throw Error(Code::invalid_argument, std::string(field) + " is not valid");
}

/// So many of `unit`, or the longest duration if that is more. Throws an `Error` that names
/// `field`.
inline Duration parse_timeout(std::string_view field, std::string_view digits,
                              std::size_t most_digits, Duration unit) {
  const auto count = http::parse_number<std::uint64_t>(digits);
  if (!count || digits.size() > most_digits) reject_timeout(field);
  return *count < static_cast<std::uint64_t>(Duration::max() / unit)
             ? unit * static_cast<std::int64_t>(*count)
             : Duration::max();
}

}  // namespace weft::rpc
