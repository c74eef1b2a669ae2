#include "rpc/framed_call.hpp"

#include "grpc/base64.hpp"
#include "rpc/json_codec.hpp"
#include "weft/http/fields.hpp"
#include "weft/rpc/metadata.hpp"

namespace weft::rpc {
namespace {

[[noreturn]] void reject_count(const char* how_many) {
  throw http::Rejection(http::Rejection::Reason::malformed, Code::unimplemented,
                        std::string("the method takes one message, and got ") + how_many);
}

}  // namespace

FramedCall::FramedCall(http::RequestContext& context, const FrameFormat& format)
    : Context(context.request),
      FrameReader(context.route.max_message_size, context.new_charge()),
      context_(context),
      response_(context.response),
      format_(format),
      encoding_(request().header(format.encoding_field).value_or("")) {
  http::add_unchecked(response_.headers(), "content-type", format.content_type);
  if (!encoding_.empty())
    http::add_unchecked(response_.headers(), format.accept_encoding_field, "gzip,deflate");
}

void FramedCall::run(const WireProtocol::Method& method) {
  // What the method's own frames and protobuf's are likely to add to the stack.
  context_.place.expect(4 * 1024);
  if (method.client_streams || method.server_streams) context_.place.become_stream();
  method.service.dispatch(method.index, *this);
  http::add_unchecked(response_.trailers(), "grpc-status", "0");
}

void FramedCall::add_metadata(std::string_view name, std::string_view value) {
  rpc::add_metadata(response_.headers(), name, value);
  has_metadata_ = true;
}

void FramedCall::add_trailer(std::string_view name, std::string_view value) {
  rpc::add_metadata(response_.trailers(), name, value);
}

void FramedCall::read_only(Message& message) {
  if (!read(message)) reject_count("none");
  if (!at_end()) reject_count("more");
}

void FramedCall::write(const Message& message) {
  response_.body().clear();  // In case an earlier write was cancelled.
  write_only(message);
  response_.write({});
}

void FramedCall::write_only(const Message& message) {
  std::string frame;
  std::string& out = format_.in_base64 ? frame : response_.body();
  if (format_.codec == MessageCodec::json) {
    add_frame(to_json(message), compresses_ ? FrameFlag::compressed : FrameFlag::plain, out);
  } else {
    add_frame(message, compresses_, out);
  }
  if (format_.in_base64) response_.body() += to_padded_base64(frame);
}

std::string_view FramedCall::next_piece() {
  if (!format_.in_base64) return request().read();
  decoded_.clear();
  while (decoded_.empty()) {
    // Only after the bytes before the fault, so that it does not matter how the body was split.
    if (met_bad_letter_) {
      throw http::Rejection(http::Rejection::Reason::malformed, Code::internal,
                            "the body is not valid base64");
    }
    if (undecoded_.empty()) undecoded_ = request().read();
    if (undecoded_.empty()) break;
    const std::string_view text = undecoded_.substr(0, net::Charge::included);
    met_bad_letter_ = !decoder_.add(text, decoded_);
    undecoded_.remove_prefix(text.size());
  }
  return decoded_;
}

void FramedCall::set_compression(bool wanted) {
  if (wanted && !announced_gzip_ && !response_.started()) {
    announced_gzip_ = request().headers().has_token(format_.accept_encoding_field, "gzip");
    if (announced_gzip_) response_.header(format_.encoding_field, "gzip");
  }
  compresses_ = wanted && announced_gzip_;
}

}  // namespace weft::rpc
