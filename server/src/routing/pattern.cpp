#include "routing/pattern.hpp"

#include <algorithm>
#include <stdexcept>

#include "handlers/host_name.hpp"
#include "weft/http/syntax.hpp"

namespace weft::server {

std::vector<Segment> parse_pattern(std::string_view pattern) {
  using Kind = Segment::Kind;
  const auto require = [pattern](bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument("the route \"" + std::string(pattern) + "\" " + rule);
  };
  require(pattern.starts_with('/'), "must start with /");

  std::vector<Segment> segments;
  for (std::string_view rest = pattern; !rest.empty();) {
    std::string_view text = rest.substr(1, rest.find('/', 1) - 1);
    rest.remove_prefix(text.size() + 1);
    Kind kind = text == "*" ? Kind::rest : Kind::literal;
    if (text.starts_with('{') && text.ends_with('}')) {
      kind = text.ends_with("...}") ? Kind::rest : Kind::parameter;
      text = text.substr(1, text.size() - (kind == Kind::rest ? 5 : 2));
      static constexpr http::Alphabet name("_-");
      require(!text.empty() && name.spells(text),
              "must name a parameter with letters, digits, _ or -");
      const auto same_name = [text](const Segment& other) {
        return other.kind != Kind::literal && other.text == text;
      };
      require(std::ranges::none_of(segments, same_name), "has two parameters of one name");
    } else if (kind == Kind::literal) {
      require(text.find_first_of("{}*") == std::string_view::npos,
              "must have each {name} or * between slashes, on its own");
      require(text.find('?') == std::string_view::npos, "cannot have a query");
      require(!text.starts_with(':'), "must write a parameter as {name}, not as :name");
    }
    require(kind != Kind::rest || rest.empty(), "can have {name...} or * only at its end");
    segments.push_back({kind, http::percent_decode(text).value_or(std::string(text))});
  }
  return segments;
}

std::string parse_host_pattern(std::string_view pattern) {
  std::string_view name = pattern.substr(pattern.starts_with("*.") ? 2 : 0);
  if (name.ends_with('.')) name.remove_suffix(1);
  if (!is_host_name(name)) {
    throw std::invalid_argument("the host \"" + std::string(pattern) +
                                "\" must be one name such as b.test or *.b.test, in ASCII and with "
                                "no scheme, port or path");
  }
  std::string host(without_port(pattern));
  std::ranges::transform(host, host.begin(), http::to_lower);
  return host;
}

}  // namespace weft::server
