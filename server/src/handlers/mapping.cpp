#include "handlers/mapping.hpp"

#include <algorithm>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <stdexcept>

#include "weft/client/relay.hpp"
#include "weft/http/syntax.hpp"

namespace weft::server {
namespace {

bool names_upstream(std::string_view origin, const Client& upstream, std::string_view host) {
  const auto url = boost::urls::parse_uri_reference(origin);
  if (!url || !url->has_authority()) return false;
  const bool secure = url->scheme_id() == boost::urls::scheme::https;
  if (url->has_scheme() && !secure && url->scheme_id() != boost::urls::scheme::http) return false;
  const std::uint16_t usual_port = secure ? 443 : 80;
  const auto port = http::parse_number<std::uint16_t>(url->port()).value_or(usual_port);
  if (client::names_endpoint(upstream, url->host_address(), port)) return true;
  // A server may add the port that it listens on to the host that it was sent.
  return !host.empty() && (http::iequals(url->encoded_host_and_port(), host) ||
                           http::iequals(url->encoded_host(), host));
}

bool lies_under(std::string_view path, std::string_view prefix) noexcept {
  return path.starts_with(prefix) && (path.size() == prefix.size() ||
                                      path.find_first_of("/?#", prefix.size()) == prefix.size());
}

}  // namespace

Prefix::Prefix(std::string_view text) {
  if (text.empty()) return;
  if (!text.starts_with('/')) throw std::invalid_argument("a prefix must start with /");
  for (text.remove_prefix(1); !text.empty();) {
    const std::string_view segment = http::take_until(text, '/');
    segments_.push_back(http::percent_decode(segment).value_or(std::string(segment)));
  }
}

std::string_view Prefix::within(const http::Target& target) const noexcept {
  const std::span<const std::string_view> given = target.segments();
  if (given.size() < segments_.size() ||
      !std::ranges::equal(segments_, given.first(segments_.size())))
    return {};
  const std::string_view path = target.encoded_path();
  std::size_t end = 0;
  for (std::size_t count = 0; count < segments_.size(); ++count) end = path.find('/', end + 1);
  return path.substr(0, end);
}

std::string upstream_target(const http::Target& target, std::string_view prefix) {
  std::string text(target.text());
  if (!text.starts_with('/')) {
    text = target.encoded_path();
    if (!target.query().empty()) (text += '?') += target.query();
  }
  if (prefix.empty()) return text;
  text.erase(0, prefix.size());
  return text.starts_with('/') ? text : '/' + text;
}

std::optional<std::string> public_location(std::string_view location, const Client& upstream,
                                           std::string_view host, const PublicName& name) {
  const std::size_t slashes = location.find("//");
  const bool has_authority =
      slashes != std::string_view::npos && slashes == location.find_first_of("/?#");
  const std::size_t path_start =
      has_authority ? std::min(location.find_first_of("/?#", slashes + 2), location.size()) : 0;
  const std::string_view path = location.substr(path_start);
  if (has_authority) {
    if (name.host.empty() || !names_upstream(location.substr(0, path_start), upstream, host))
      return std::nullopt;
    return std::string(name.scheme)
        .append("://")
        .append(name.host)
        .append(name.prefix)
        .append(path);
  }
  // An upstream that heeds X-Forwarded-Prefix has added it already.
  if (!path.starts_with('/') || name.prefix.empty() || lies_under(path, name.prefix))
    return std::nullopt;
  return std::string(name.prefix).append(path);
}

}  // namespace weft::server
