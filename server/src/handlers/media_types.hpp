#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "weft/http/syntax.hpp"

namespace weft::server {

/// By the file name's extension. A table of its own, since a small image has no /etc/mime.types.
inline std::string_view media_type_of(std::string_view name) noexcept {
  static constexpr auto types = std::to_array<std::pair<std::string_view, std::string_view>>({
      {".html", "text/html; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".mjs", "text/javascript; charset=utf-8"},
      {".htm", "text/html; charset=utf-8"},
      {".txt", "text/plain; charset=utf-8"},
      {".md", "text/markdown; charset=utf-8"},
      {".csv", "text/csv; charset=utf-8"},
      {".ics", "text/calendar; charset=utf-8"},
      {".vtt", "text/vtt; charset=utf-8"},
      {".json", "application/json"},
      {".map", "application/json"},
      {".webmanifest", "application/manifest+json"},
      {".xml", "application/xml"},
      {".xhtml", "application/xhtml+xml"},
      {".rss", "application/rss+xml"},
      {".atom", "application/atom+xml"},
      {".yaml", "application/yaml"},
      {".yml", "application/yaml"},
      {".wasm", "application/wasm"},
      {".pdf", "application/pdf"},
      {".zip", "application/zip"},
      {".gz", "application/gzip"},
      {".tar", "application/x-tar"},
      {".png", "image/png"},
      {".jpg", "image/jpeg"},
      {".jpeg", "image/jpeg"},
      {".gif", "image/gif"},
      {".webp", "image/webp"},
      {".avif", "image/avif"},
      {".svg", "image/svg+xml"},
      {".ico", "image/vnd.microsoft.icon"},
      {".bmp", "image/bmp"},
      {".woff2", "font/woff2"},
      {".woff", "font/woff"},
      {".ttf", "font/ttf"},
      {".otf", "font/otf"},
      {".mp4", "video/mp4"},
      {".webm", "video/webm"},
      {".mov", "video/quicktime"},
      {".m3u8", "application/vnd.apple.mpegurl"},
      {".ts", "video/mp2t"},
      {".mp3", "audio/mpeg"},
      {".m4a", "audio/mp4"},
      {".ogg", "audio/ogg"},
      {".wav", "audio/wav"},
      {".flac", "audio/flac"},
  });
  const std::string_view extension = name.substr(std::min(name.rfind('.'), name.size()));
  for (const auto& [known, type] : types) {
    if (http::iequals(known, extension)) return type;
  }
  return "application/octet-stream";
}

}  // namespace weft::server
