// The fields that describe a multipart body and its parts.
#pragma once

#include <string>
#include <string_view>

#include "weft/http/part.hpp"

namespace weft::http {

/// From a request's `Content-Type`. Throws a `Rejection`.
std::string multipart_boundary(std::string_view content_type);

/// From header lines that each end in CRLF. Throws a `Rejection`.
PartHead parse_part_head(std::string_view lines);

}  // namespace weft::http
