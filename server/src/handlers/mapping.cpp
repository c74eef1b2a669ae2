#include "handlers/mapping.hpp"

#include <algorithm>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <stdexcept>

#include "weft/client/relay.hpp"
#include "weft/http/syntax.hpp"

namespace weft::server {
namespace {

enum class Named { other, upstream, host_that_was_sent };

// A server builds its URLs from its own address, or from the Host that it got and often its own
// port.
Named what_is_named(std::string_view origin, const Client& upstream, std::string_view sent_host) {
  const auto url = boost::urls::parse_uri_reference(origin);
  if (!url || url->encoded_host().empty()) return Named::other;
  const bool secure = url->scheme_id() == boost::urls::scheme::https;
  if (url->has_scheme() && !secure && url->scheme_id() != boost::urls::scheme::http)
    return Named::other;
  const std::uint16_t usual_port = secure ? 443 : 80;
  const auto port = http::parse_number<std::uint16_t>(url->port()).value_or(usual_port);
  const std::string_view sent_name =
      sent_host.ends_with(']') ? sent_host : sent_host.substr(0, sent_host.rfind(':'));
  const bool has_sent_name = http::iequals(url->encoded_host(), sent_name);
  if (client::names_endpoint(upstream, has_sent_name ? "" : url->host_address(), port))
    return Named::upstream;
  return http::iequals(url->encoded_host_and_port(), sent_host) ? Named::host_that_was_sent
                                                                : Named::other;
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
                                           std::string_view sent_host, const PublicName& name) {
  const std::size_t slashes = location.find("//");
  const bool has_authority =
      slashes != std::string_view::npos && slashes == location.find_first_of("/?#");
  const std::size_t path_start =
      has_authority ? std::min(location.find_first_of("/?#", slashes + 2), location.size()) : 0;
  const std::string_view path = location.substr(path_start);
  const std::string_view origin = location.substr(0, path_start);
  if (!has_authority && !path.starts_with('/')) return std::nullopt;
  std::string mapped;
  if (has_authority) {
    const Named named = what_is_named(origin, upstream, sent_host);
    if (named == Named::other || name.host.empty()) return std::nullopt;
    // A redirect to https by the same name is meant as that.
    const bool stays_secure =
        named != Named::upstream && http::iequals(origin.substr(0, 6), "https:");
    mapped.append(stays_secure ? "https" : name.scheme).append("://").append(name.host);
  }
  // An upstream that heeds X-Forwarded-Prefix has added it already.
  if (!lies_under(path, name.prefix)) mapped += name.prefix;
  return mapped.append(path.starts_with('/') ? "" : "/").append(path);
}

}  // namespace weft::server
