#include "weft/http/codec.hpp"

#include "weft/http/protocol.hpp"

namespace weft::http {

void refuse(Codec& codec, const RequestHead& head, const Rejection& rejection) {
  Headers headers;
  std::string body;
  const int status = Protocol::plain().write_error(rejection, headers, body);
  const ReplyHead reply{status, headers, headers.get("Content-Type").value_or(""), body.size(),
                        !head.is_head()};
  if (!reply.has_body) body.clear();
  net::Charge none;
  codec.finish(&reply, {.bytes = body, .charge = none, .trailers = {}, .body_refused = true});
}

}  // namespace weft::http
