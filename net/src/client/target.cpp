#include "client/target.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <stdexcept>

#include "weft/http/syntax.hpp"

namespace weft {
namespace {

std::string escape_all_but_unreserved(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

}  // namespace

std::string path_segment(std::string_view text) {
  // Servers resolve these even when they are escaped, so the call would reach another resource.
  if (text.empty() || text == "." || text == "..")
    throw Error(400, "a name in a path cannot be empty, . or ..");
  return escape_all_but_unreserved(text);
}

std::string client::target_of(const ClientRequest& request, std::string_view base_path) {
  if (!request.target.starts_with('/'))
    throw std::invalid_argument("the target must be a path that starts with /");
  std::string target = http::escape_url(request.target);
  if (!base_path.empty()) target.insert(0, base_path);
  for (const auto& [name, value] : request.query) {
    target += target.find('?') == std::string::npos ? '?' : '&';
    target += escape_all_but_unreserved(name) + '=' + escape_all_but_unreserved(value);
  }
  return target;
}

}  // namespace weft
