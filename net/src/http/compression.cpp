#include "weft/http/compression.hpp"

#include <algorithm>
#include <array>

#include "weft/http/gzip.hpp"

namespace weft::http {
namespace {

bool is_compressible(std::string_view content_type) {
  std::string type(media_type(content_type));
  std::ranges::transform(type, type.begin(), to_lower);
  constexpr std::array<std::string_view, 8> endings{"json",  "xml",  "/javascript", "yaml",
                                                    "/wasm", "/ttf", "/otf",        "/bmp"};
  return type.starts_with("text/") ||
         std::ranges::any_of(endings, [&](std::string_view end) { return type.ends_with(end); });
}

}  // namespace

bool accepts_gzip(const Headers& request) {
  bool accepts_any = false;
  for (std::string_view list : request.get_all("Accept-Encoding")) {
    while (!list.empty()) {
      std::string_view weight = take_until(list, ',');
      const std::string_view coding = trimmed(take_until(weight, ';'));
      take_until(weight, '=');
      const bool accepted = parse_number<double>(trimmed(weight)).value_or(1) > 0;
      if (iequals(coding, "gzip")) return accepted;
      if (coding == "*") accepts_any = accepted;
    }
  }
  return accepts_any;
}

std::unique_ptr<BodyFilter> gzip_if_useful(const RequestHead& request, Response& reply,
                                           std::optional<std::uint64_t> size) {
  constexpr std::uint64_t least_worthwhile = 256;
  Headers& headers = reply.headers();
  const int status = reply.status();
  if (!is_compressible(reply.content_type()) || headers.contains("Content-Encoding") ||
      headers.has_token("Cache-Control", "no-transform")) {
    return nullptr;
  }
  if (!headers.has_token("Vary", "Accept-Encoding")) headers.add("Vary", "Accept-Encoding");
  if (status == 204 || status == 205 || status == 206 || status == 304 ||
      size.value_or(UINT64_MAX) < least_worthwhile || !accepts_gzip(request.headers))
    return nullptr;

  headers.add("Content-Encoding", "gzip");
  headers.remove("Content-Length");
  headers.remove("Accept-Ranges");
  if (const auto etag = headers.get("ETag"); etag && etag->starts_with('"'))
    headers.set("ETag", "W/" + std::string(*etag));
  return std::make_unique<Gzip>();
}

}  // namespace weft::http
