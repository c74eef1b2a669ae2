#include "weft/http/syntax.hpp"

#include <boost/beast/http/status.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <clocale>

namespace weft::http {

namespace {

locale_t english() noexcept {
  static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

}  // namespace

bool is_token(std::string_view text) noexcept {
  static constexpr Alphabet token("!#$%&'*+-.^_`|~");
  return !text.empty() && token.spells(text);
}

bool is_field_value(std::string_view text) noexcept {
  return std::ranges::all_of(
      text, [](unsigned char byte) { return byte == '\t' || (byte >= ' ' && byte != 0x7F); });
}

std::string_view reason_phrase(int status) noexcept {
  namespace beast = boost::beast::http;
  const beast::status known = beast::int_to_status(status);
  return known == beast::status::unknown ? std::string_view()
                                         : std::string_view(obsolete_reason(known));
}

std::string_view format_date(std::time_t time, DateText& text) noexcept {
  std::tm parts{};
  gmtime_r(&time, &parts);
  return {text.data(),
          strftime_l(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", &parts, english())};
}

std::optional<std::time_t> parse_date(std::string_view text) {
  const std::string terminated(text);
  for (const char* format : {"%a, %d %b %Y %T GMT", "%A, %d-%b-%y %T GMT", "%a %b %e %T %Y"}) {
    std::tm parts{};
    const char* end = strptime_l(terminated.c_str(), format, &parts, english());
    if (end && *end == '\0') return timegm(&parts);
  }
  return std::nullopt;
}

std::string escape_url(std::string_view url) {
  // Boost.URL always escapes %, and here that starts an escape already.
  std::string escaped;
  for (bool more = true; more;) {
    more = url.find('%') != std::string_view::npos;
    escaped += boost::urls::encode(
        take_until(url, '%'), [](char byte) { return byte > ' ' && byte < '\x7F' && byte != '%'; });
    if (more) escaped += '%';
  }
  return escaped;
}

std::string escape_text(std::string_view text) {
  return boost::urls::encode(text,
                             [](char byte) { return byte >= ' ' && byte < '\x7F' && byte != '%'; });
}

std::optional<std::string> percent_decode(std::string_view text, bool plus_is_space) {
  const auto checked = boost::urls::make_pct_string_view(text);
  if (!checked) return std::nullopt;
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return checked->decode(options);
}

}  // namespace weft::http
