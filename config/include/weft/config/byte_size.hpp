// A number of bytes.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace weft::config {

/// An amount of data, written `512B`, `64KiB` or `1.5GB`.
struct ByteSize {
  std::uint64_t bytes = 0;

  friend auto operator<=>(const ByteSize&, const ByteSize&) = default;
};

constexpr ByteSize kibibytes(std::uint64_t count) { return {count << 10U}; }
constexpr ByteSize mebibytes(std::uint64_t count) { return {count << 20U}; }
constexpr ByteSize gibibytes(std::uint64_t count) { return {count << 30U}; }

/// The size in the largest unit that divides it, such as `64KiB`.
std::string to_string(ByteSize size);

}  // namespace weft::config
