#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace weft::net {

/// Bytes of an open file that are still to be sent.
struct FilePart {
  /// Takes as many from the front as fit into `buffer`. Throws `std::runtime_error`, also if the
  /// file has become too short.
  std::string_view read_into(std::span<char> buffer);

  int file = -1;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

}  // namespace weft::net
