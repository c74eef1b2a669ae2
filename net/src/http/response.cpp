#include "weft/http/response.hpp"

#include <stdexcept>

#include "weft/http/body_writer.hpp"

namespace weft {

Response& Response::status(int code) {
  if (code < 200 || code > 599) {
    throw std::invalid_argument("a status is from 200 to 599, not " + std::to_string(code));
  }
  if (!started_) status_ = code;
  return *this;
}

Response& Response::set_cookie(std::string_view name, std::string_view value,
                               const CookieOptions& options) {
  static constexpr http::Alphabet allowed("!#$%&'()*+-./:<=>?@[]^_`{|}~");
  if (!http::is_token(name) || !allowed.spells(value) || !allowed.spells(options.path) ||
      !allowed.spells(options.domain)) {
    throw std::invalid_argument(
        "a cookie holds only printable ASCII without spaces, quotes, commas, semicolons or "
        "backslashes; encode the rest");
  }
  std::string line = std::string(name) + '=' + std::string(value);
  if (!options.path.empty()) line += "; Path=" + std::string(options.path);
  if (!options.domain.empty()) line += "; Domain=" + std::string(options.domain);
  if (options.max_age) line += "; Max-Age=" + std::to_string(options.max_age->count());
  if (options.secure) line += "; Secure";
  if (options.http_only) line += "; HttpOnly";
  constexpr std::array same_site{"; SameSite=Strict", "; SameSite=Lax", "; SameSite=None"};
  headers_.add("Set-Cookie", line + same_site.at(static_cast<std::size_t>(options.same_site)));
  return *this;
}

void Response::redirect(std::string_view location, int code) {
  header("Location", http::escape_url(location)).status(code);
}

void Response::fill(std::string_view type, std::string_view body) {
  if (started_) throw std::logic_error("the reply is being streamed, so only write() adds to it");
  implied_type_ = type;
  body_ = body;
}

void Response::write(std::string_view piece) { writer_.write(piece); }

}  // namespace weft
