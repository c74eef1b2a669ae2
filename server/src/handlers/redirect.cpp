#include <boost/algorithm/hex.hpp>

#include "handlers/host_name.hpp"
#include "weft/http/request_context.hpp"
#include "weft/server/handlers.hpp"

namespace weft {
namespace {

constexpr std::string_view uri_placeholder = "{uri}";
constexpr std::string_view host_placeholder = "{host}";

void check_redirect(std::string_view pattern) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument(std::string("a redirect ") + rule);
  };
  const auto is_path = [](std::string_view text) {
    return text.starts_with('/') || text.starts_with(uri_placeholder);
  };
  std::string_view rest = pattern;
  const std::string_view scheme = http::take_until(rest, ':');
  const bool is_url = (http::iequals(scheme, "http") || http::iequals(scheme, "https")) &&
                      rest.starts_with("//") && rest.size() > 2 && !is_path(rest.substr(2));
  require(
      is_url || (is_path(pattern) && !pattern.starts_with("//")),
      "must be a URL with a host, such as https://b.test{uri}, or a path that starts with one /");
  require(http::is_field_value(pattern) && pattern.find('\\') == std::string_view::npos,
          "cannot hold a backslash or a control character");
  require(pattern.find("$request_uri") == std::string_view::npos &&
              pattern.find("$host") == std::string_view::npos &&
              pattern.find("${") == std::string_view::npos,
          "takes {uri} and {host}, without a $");
  for (std::size_t at = 0; (at = pattern.find('{', at)) != std::string_view::npos; ++at) {
    require(pattern.substr(at).starts_with(uri_placeholder) ||
                pattern.substr(at).starts_with(host_placeholder),
            "can have only the placeholders {uri} and {host}");
  }
}

// Browsers read a backslash as a slash. In a query, the URI is one parameter's value.
void append_uri(const http::Target& target, std::string& location) {
  static constexpr http::Alphabet unreserved("-._~/");
  const bool is_in_query = location.find('?') != std::string::npos;
  std::string uri(target.encoded_path());
  if (!target.query().empty()) (uri += '?') += target.query();
  for (const char& byte : uri) {
    if (is_in_query ? unreserved.spells({&byte, 1}) : byte != '\\') {
      location += byte;
    } else {
      boost::algorithm::hex(&byte, &byte + 1, std::back_inserter(location += '%'));
    }
  }
}

std::string location_for(std::string_view pattern, const http::RequestHead& head) {
  std::string location;
  while (!pattern.empty()) {
    if (pattern.starts_with(uri_placeholder)) {
      append_uri(head.target, location);
      pattern.remove_prefix(uri_placeholder.size());
    } else if (pattern.starts_with(host_placeholder)) {
      const std::string_view host = server::without_port(head.host());
      if (!server::is_host_name(host)) throw Error(400, "the request names no valid host");
      location += host;
      pattern.remove_prefix(host_placeholder.size());
    } else {
      location += pattern.front();
      pattern.remove_prefix(1);
    }
  }
  // A path such as //other.example would be taken for a host.
  if (location.starts_with("//")) location.replace(0, location.find_first_not_of('/'), "/");
  return location;
}

}  // namespace

Handler redirect(std::string_view pattern) {
  check_redirect(pattern);
  return [pattern = std::string(pattern)](Request& request, Response& response) {
    response.redirect(location_for(pattern, http::RequestContext::of(request).head()), 308);
  };
}

}  // namespace weft
