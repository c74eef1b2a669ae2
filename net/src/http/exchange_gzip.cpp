// Which replies are compressed.
#include <algorithm>
#include <array>

#include "weft/http/exchange.hpp"
#include "weft/http/gzip.hpp"

namespace weft::http {
namespace {

bool is_compressible(std::string_view content_type) {
  std::string type(media_type(content_type));
  std::ranges::transform(type, type.begin(), to_lower);
  constexpr std::array<std::string_view, 8> endings{"json",  "xml",  "/javascript", "yaml",
                                                    "/wasm", "/ttf", "/otf",        "/bmp"};
  return !type.starts_with("application/grpc") &&
         (type.starts_with("text/") ||
          std::ranges::any_of(endings, [&](std::string_view end) { return type.ends_with(end); }));
}

}  // namespace

void Exchange::start_compressing(bool whole) {
  constexpr std::uint64_t least_worthwhile = 256;
  Headers& headers = response.headers_;
  const int status = response.status_;
  if (!is_compressible(response.content_type()) || headers.contains("Content-Encoding") ||
      headers.has_token("Cache-Control", "no-transform")) {
    return;
  }
  if (!headers.has_token("Vary", "Accept-Encoding")) headers.add("Vary", "Accept-Encoding");
  const std::optional<std::uint64_t> declared =
      parse_number<std::uint64_t>(headers.get("Content-Length").value_or(""));
  const bool has_body_here = whole && (head.method != "HEAD" || !response.body_.empty());
  const std::uint64_t size = has_body_here ? response.body_.size() : declared.value_or(UINT64_MAX);
  if (status == 204 || status == 205 || status == 206 || status == 304 || size < least_worthwhile ||
      !accepts_gzip(head.headers))
    return;

  gzip_ = std::make_unique<Gzip>();
  headers.add("Content-Encoding", "gzip");
  headers.remove("Content-Length");
  headers.remove("Accept-Ranges");
  if (const auto etag = headers.get("ETag"); etag && etag->starts_with('"'))
    headers.set("ETag", "W/" + std::string(*etag));
  if (!has_body_here) return;
  const std::string plain = std::exchange(response.body_, {});
  std::exchange(gzip_, nullptr)->add(plain, true, response.body_);
}

}  // namespace weft::http
