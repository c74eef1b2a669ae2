// Conditional and range requests (RFC 9110, 13 and 14), as plain functions.
#pragma once

#include <cstdint>
#include <ctime>
#include <string_view>

#include "weft/http/headers.hpp"

namespace weft::server {

struct FileVersion {
  std::string_view etag;  // A strong one, with its quotes.
  std::time_t modified = 0;
  std::uint64_t size = 0;
  bool date_is_reliable = true;  // Otherwise other content may have had the same date.
};

/// `status` is 200, 206, 304, 412 or 416. The first two come with the bytes to send.
struct Selection {
  int status = 200;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  bool operator==(const Selection&) const = default;
};

/// For a GET or a HEAD. A request for several ranges gets the whole, as it may.
Selection select_bytes(const Headers& request, const FileVersion& file, bool allows_ranges = true);

}  // namespace weft::server
