#include "weft/rpc/wire_protocol.hpp"

#include "weft/grpc/fields.hpp"
#include "weft/http/request_context.hpp"

namespace weft::rpc {

const WireProtocol& WireProtocol::of(const Headers& request) noexcept {
  if (is_grpc(request)) return grpc();
  const std::string_view type = http::media_type(request.get("Content-Type").value_or(""));
  if (const WireProtocol* found = connect_stream(type)) return *found;
  if (const WireProtocol* found = grpc_web(type)) return *found;
  return connect();
}

http::Outcome WireProtocol::finish(http::RequestContext& context) const {
  const Response& response = context.response;
  const int status = response.status();
  if (const std::optional<Code> code = code_of(response);
      code || status < 400 || response.started()) {
    context.finish_reply();
    return {status, code.value_or(Code::unknown)};
  }
  if (status == 404) return fail(Error(Code::unimplemented, "no such service"), context);
  std::string text = response.headers().contains("Content-Encoding") ? "" : response.body();
  if (text.ends_with('\n')) text.pop_back();
  return fail(Error(status, text), context);
}

}  // namespace weft::rpc
