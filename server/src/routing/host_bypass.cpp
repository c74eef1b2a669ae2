#include "routing/host_bypass.hpp"

#include <map>
#include <set>

#include "handlers/networks.hpp"
#include "routing/pattern.hpp"
#include "weft/config/command_line.hpp"
#include "weft/http/fields.hpp"

namespace weft::server {
namespace {

/// A route as one way to an upstream.
struct Entrance {
  std::size_t index;
  const config::RouteSettings* settings;
  std::string host;
  std::string path;  // Decoded.
  Networks allowed;

  /// What is taken off the start of a path on its way to the upstream.
  [[nodiscard]] std::string prefix() const {
    return settings->strip_prefix ? path.substr(0, path.size() - (path.ends_with('/') ? 1 : 0))
                                  : "";
  }
  [[nodiscard]] std::string upstream_path() const { return settings->strip_prefix ? "/" : path; }
  [[nodiscard]] std::string public_path(const std::string& at_upstream) const {
    return at_upstream == upstream_path() ? path : prefix() + at_upstream;
  }
};

bool covers_path(const Entrance& route, std::string_view path) noexcept {
  return route.path.ends_with('/') ? path.starts_with(route.path) : path == route.path;
}

// `taken` has the host and path of every route. One with a longer path wins.
bool serves_path(const Entrance& route, std::string_view path, const std::set<std::string>& taken) {
  for (; path.size() > route.path.size();
       path = path.substr(0, path.rfind('/', path.size() - 2) + 1)) {
    if (taken.contains(route.host + std::string(path))) return false;
  }
  return true;
}

// The key of `guarded` that `other` does not match, or null. A route for every host is meant to be
// the general case, so a host's own may be stricter than it.
const char* missing_guard(const Entrance& guarded, const Entrance& other) noexcept {
  const bool has_host = !other.host.empty();
  if (!guarded.settings->allow.empty() &&
      (other.settings->allow.empty() || (has_host && !guarded.allowed.cover(other.allowed))))
    return "allow";
  const bool lacks_limit =
      guarded.settings->rate_limit.count > 0 && other.settings->rate_limit.count == 0;
  return has_host && lacks_limit ? "rate_limit" : nullptr;
}

void refuse_way_around(const Entrance& guarded, const Entrance& other, std::string_view upstream,
                       const std::set<std::string>& taken) {
  const char* guard = missing_guard(guarded, other);
  if (!guard || guarded.host == other.host) return;
  const std::string path =
      std::ranges::max(guarded.upstream_path(), other.upstream_path(), {}, &std::string::size);
  const auto reaches = [&](const Entrance& route) {
    const std::string asked = route.public_path(path);
    return covers_path(route, asked) && serves_path(route, asked, taken);
  };
  if (!reaches(guarded) || !reaches(other)) return;
  throw config::SettingError(
      "routes." + std::to_string(other.index) + (other.host.empty() ? "" : ".host"),
      "a client can choose its Host, and so reach " + path + " of the upstream " +
          std::string(upstream) + " past the " + guard + " of routes." +
          std::to_string(guarded.index) + "; give " + other.host + other.public_path(path) +
          " a route with the same " + guard +
          ", or use an upstream of another name if it keeps the hosts apart");
}

}  // namespace

void refuse_host_bypass(const std::deque<config::RouteSettings>& routes) {
  if (std::ranges::all_of(routes, [](const auto& route) { return route.host.empty(); })) return;
  std::set<std::string> taken;
  std::map<std::string_view, std::vector<Entrance>, http::LessIgnoringCase> by_upstream;
  for (std::size_t index = 0; index < routes.size(); ++index) {
    const config::RouteSettings& route = routes[index];
    Entrance entrance{index, &route, route.host.empty() ? "" : parse_host_pattern(route.host),
                      http::percent_decode(route.path).value_or(route.path), Networks(route.allow)};
    taken.insert(entrance.host + entrance.path);
    if (route.canary.given) by_upstream[route.canary.to].push_back(entrance);
    if (route.mirror.given) by_upstream[route.mirror.to].push_back(entrance);
    if (!route.proxy.empty()) by_upstream[route.proxy].push_back(std::move(entrance));
  }
  for (const auto& [upstream, entrances] : by_upstream) {
    for (const Entrance& guarded : entrances) {
      if (guarded.settings->allow.empty() && guarded.settings->rate_limit.count == 0) continue;
      for (const Entrance& other : entrances) refuse_way_around(guarded, other, upstream, taken);
    }
  }
}

}  // namespace weft::server
