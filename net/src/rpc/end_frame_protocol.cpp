#include "rpc/end_frame_protocol.hpp"

#include <utility>

#include "grpc/base64.hpp"
#include "weft/grpc/fields.hpp"

namespace weft::rpc {

void EndFrameProtocol::serve(const Method& method, http::RequestContext& context) const {
  FramedCall(context, format_).run(method);
}

std::string EndFrameProtocol::encoded_end_frame(const Error* error, Headers trailers) const {
  trailers.remove("grpc-status");
  std::string frame = end_frame(error, std::move(trailers));
  if (format_.in_base64) return to_padded_base64(frame);
  return frame;
}

int EndFrameProtocol::write_error(const Error& error, Headers& headers, std::string& body) const {
  headers.set("content-type", format_.content_type);
  body = encoded_end_frame(&error, {});
  return 200;
}

http::Outcome EndFrameProtocol::fail(const Error& error, http::RequestContext& context) const {
  Response& response = context.response;
  Headers trailers = std::exchange(response.trailers(), {});
  if (!context.writer.head_sent()) {
    context.writer.restart();
    response.header("content-type", format_.content_type);
  }
  response.body() = encoded_end_frame(&error, std::move(trailers));
  context.finish_reply();
  return {200, error.code()};
}

// The frame is made only now, so that it has the trailers that middleware has added.
http::Outcome EndFrameProtocol::finish(http::RequestContext& context) const {
  Response& response = context.response;
  if (grpc_code(response.trailers()) != Code::ok) return WireProtocol::finish(context);
  response.body() += encoded_end_frame(nullptr, std::exchange(response.trailers(), {}));
  context.finish_reply();
  return {response.status(), Code::ok};
}

}  // namespace weft::rpc
