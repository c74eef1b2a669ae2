// The handlers behind `files` and `proxy` in YAML, for use in code too.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weft/client.hpp"
#include "weft/server/routes.hpp"

namespace weft {

struct FileOptions {
  /// A file in the folder, such as `index.html`, for requests for a page that has no file.
  std::string fallback = {};
  /// Whether a `.br`, `.zst` or `.gz` beside a file is served in its place, unless it is older.
  bool precompressed = false;
};

/// Serves the file in `folder` that the pattern's `*` names: `app.get("/assets/*",
/// files("public"))`. No path or link leads out of the folder, and no name that starts with a dot
/// is served, except `.well-known`. Throws `std::invalid_argument` if the folder or the fallback is
/// missing.
Handler files(const std::filesystem::path& folder, const FileOptions& options = {});

/// Replies 308. `pattern` is a URL or a path, in which `{uri}` stands for the request's path and
/// query, and `{host}` for its host without the port: `redirect("https://b.test{uri}")`. Throws
/// `std::invalid_argument` for a bad pattern.
Handler redirect(std::string_view pattern);

/// What is not a matter for the `Client`.
struct ProxyOptions {
  /// Addresses and networks, such as `10.0.0.0/8`, whose `X-Forwarded-*` headers are passed on.
  std::vector<std::string> trusted_proxies = {};
  /// The `Host` to send, if not the client's.
  std::string host = {};
};

/// Relays each request, with its path as it is: `app.any("/api/*", proxy(client))`. Throws
/// `std::invalid_argument` for a bad network.
Handler proxy(Client upstream, const ProxyOptions& options = {});

}  // namespace weft
