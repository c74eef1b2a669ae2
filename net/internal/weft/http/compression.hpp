// Which replies are compressed.
#pragma once

#include "weft/http/body_filter.hpp"

namespace weft::http {

/// By the request's `Accept-Encoding`.
bool accepts_gzip(const Headers& request);

/// A `FilterFactory`: gzip, if the reply's type and size are worth it and the client accepts it.
std::unique_ptr<BodyFilter> gzip_if_useful(const RequestHead& request, Response& reply,
                                           std::optional<std::uint64_t> size);

}  // namespace weft::http
