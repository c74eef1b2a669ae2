// gzip, through zlib.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "weft/http/headers.hpp"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's.

namespace weft::http {

/// By the request's `Accept-Encoding`.
bool accepts_gzip(const Headers& request);

/// Compresses one stream, piece by piece.
class Gzip {
 public:
  Gzip();
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip();

  /// Appends enough to `out` for the reader to get all of `piece`.
  void add(std::string_view piece, bool last, std::string& out);

 private:
  std::unique_ptr<z_stream_s> zlib_;
};

/// How `gunzip` ended.
enum class Inflated { whole, too_large, corrupt };

/// Reads gzip and zlib data. It stops once `out` would be larger than `limit`.
Inflated gunzip(std::string_view compressed, std::size_t limit, std::string& out);

}  // namespace weft::http
