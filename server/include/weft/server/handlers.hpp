// The handlers behind `files` and `proxy` in YAML, for use in code too.
#pragma once

#include <filesystem>
#include <optional>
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

/// A second upstream that gets a copy of some requests, and whose replies are dropped.
struct MirrorOptions {
  Client to;
  double percent = 100;
  /// The `Host` to send, if not the client's.
  std::string host = {};
};

/// What is not a matter for the `Client`.
struct ProxyOptions {
  /// Addresses and networks, such as `10.0.0.0/8`, whose `X-Forwarded-*` headers are passed on.
  std::vector<std::string> trusted_proxies = {};
  /// The `Host` to send, if not the client's.
  std::string host = {};
  /// Such as `/api`, which is then taken off the start of the path.
  std::string strip_prefix = {};
  std::optional<MirrorOptions> mirror = {};
};

/// Relays each request: `app.any("/api/*", proxy(client))`. Throws
/// `std::invalid_argument` for a bad network, host or share.
Handler proxy(Client upstream, const ProxyOptions& options = {});

/// Gives `percent` of the requests to `next`, evenly spread, and the rest to `usual`. Throws
/// `std::invalid_argument` unless that is from 0 to 100.
Handler canary(Handler usual, Handler next, double percent);

}  // namespace weft
