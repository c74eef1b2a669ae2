#include "routing/entrances.hpp"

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
  std::string path;    // Decoded.
  std::string prefix;  // What is taken off its start on the way to the upstream. Decoded.
  Networks allowed;

  [[nodiscard]] bool is_guarded() const noexcept {
    return !settings->allow.empty() || settings->rate_limit.count > 0;
  }
  [[nodiscard]] std::string upstream_path() const {
    return path.size() > prefix.size() ? path.substr(prefix.size()) : "/";
  }
  [[nodiscard]] std::string public_path(const std::string& at_upstream) const {
    return at_upstream == upstream_path() ? path : prefix + at_upstream;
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
  if (!guard) return;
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

std::string decoded(const std::string& path) { return http::percent_decode(path).value_or(path); }

// A broad route reaches a narrower one's path by another prefix.
std::optional<SideEntrance> side_entrance(const Entrance& guarded, const Entrance& other,
                                          const std::set<std::string>& taken) {
  if (guarded.prefix == other.prefix) return std::nullopt;
  const std::string path = other.public_path(guarded.upstream_path());
  if (path == other.path || !covers_path(other, path) || !serves_path(other, path, taken))
    return std::nullopt;
  return SideEntrance{other.index, guarded.index, path};
}

}  // namespace

std::vector<SideEntrance> check_entrances(const std::deque<config::RouteSettings>& routes) {
  constexpr std::size_t most_side_entrances = 10'000;
  std::set<std::string> taken;
  std::map<std::string_view, std::vector<Entrance>, http::LessIgnoringCase> by_upstream;
  for (std::size_t index = 0; index < routes.size(); ++index) {
    const config::RouteSettings& route = routes[index];
    Entrance entrance{index,
                      &route,
                      route.host.empty() ? "" : parse_host_pattern(route.host),
                      decoded(route.path),
                      decoded(route.strip_prefix.of(route.path)),
                      Networks(route.allow)};
    taken.insert(entrance.host + entrance.path);
    if (route.canary.given) by_upstream[route.canary.to].push_back(entrance);
    if (route.mirror.given) by_upstream[route.mirror.to].push_back(entrance);
    if (!route.proxy.empty()) by_upstream[route.proxy].push_back(std::move(entrance));
  }
  std::vector<SideEntrance> found;
  const auto compare = [&](const Entrance& guarded, const Entrance& other,
                           std::string_view upstream) {
    if (guarded.host != other.host) return refuse_way_around(guarded, other, upstream, taken);
    if (auto side = side_entrance(guarded, other, taken)) found.push_back(std::move(*side));
    if (found.size() > most_side_entrances) {
      throw config::SettingError(
          "routes",
          "guarded routes can be reached through other prefixes in more than 10,000 ways");
    }
  };
  for (const auto& [upstream, entrances] : by_upstream) {
    for (const Entrance& guarded : entrances) {
      if (!guarded.is_guarded()) continue;
      for (const Entrance& other : entrances) compare(guarded, other, upstream);
    }
  }
  return found;
}

}  // namespace weft::server
