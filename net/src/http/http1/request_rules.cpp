#include "http/http1/request_rules.hpp"

#include "weft/http/rejection.hpp"

namespace weft::http1 {
namespace {

using http::iequals;
using http::malformed;
using http::Rejection;

// Servers that frame a body differently let one request be hidden in another, so only the plainest
// form is taken.
void check_transfer_encoding(const http::RequestHead& head, bool is_1_0) {
  if (is_1_0) throw malformed("HTTP/1.0 has no Transfer-Encoding");
  if (head.content_length) throw malformed("both Content-Length and Transfer-Encoding are given");
  const std::vector<std::string_view> values = head.headers.get_all("Transfer-Encoding");
  if (values.size() == 1 && iequals(values.front(), "chunked")) return;
  const std::string_view last = values.back().substr(values.back().rfind(',') + 1);
  if (!iequals(http::trimmed(last), "chunked") || std::ranges::count(values, "") > 0) {
    throw malformed("Transfer-Encoding must end in chunked");
  }
  throw Rejection(Rejection::Reason::unsupported, 501, "the only transfer coding is chunked");
}

}  // namespace

RequestTerms check_request(const llhttp_t& parsed, http::RequestHead& head) {
  RequestTerms terms{.is_1_0 = head.protocol.ends_with('0')};
  if (parsed.flags & F_CONTENT_LENGTH) head.content_length = parsed.content_length;
  terms.keep_alive = !terms.is_1_0;

  int hosts = 0;
  bool has_options = false;
  for (const auto [name, value] : head.headers) {
    if (iequals(name, "Host")) {
      ++hosts;
      http::check_host(value);
    } else if (iequals(name, "Transfer-Encoding")) {
      terms.chunked = true;
    } else if (iequals(name, "Connection")) {
      has_options = true;
    } else if (iequals(name, "Expect") && !terms.is_1_0 && !value.empty()) {
      terms.expects_continue = iequals(value, "100-continue");
      if (!terms.expects_continue) {
        throw Rejection(Rejection::Reason::unsupported, 417, "only 100-continue can be expected");
      }
    }
  }
  if (hosts > 1 || (hosts == 0 && !terms.is_1_0)) throw malformed("there must be one Host header");
  if (has_options) {
    terms.keep_alive = !head.headers.has_token("Connection", "close") &&
                       (terms.keep_alive || head.headers.has_token("Connection", "keep-alive"));
  }
  if (terms.chunked) check_transfer_encoding(head, terms.is_1_0);
  head.has_body = terms.chunked || head.content_length > 0U;
  head.check_target();
  return terms;
}

}  // namespace weft::http1
