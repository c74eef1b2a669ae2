#include "weft/rpc/client.hpp"

#include <google/protobuf/message.h>

#include "client/own_deadline.hpp"
#include "weft/http/service.hpp"
#include "weft/rpc/metadata.hpp"
#include "weft/rpc/protocol.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::rpc {
namespace {

ClientOptions on_http2(ClientOptions options) {
  options.protocol = ClientOptions::Protocol::http2;
  return options;
}

ClientRequest request_to(std::string_view path, const CallOptions& options) {
  ClientRequest request{.method = "POST", .target = path};
  for (const auto& [name, value] : options.metadata) add_metadata(request.headers, name, value);
  request.headers.set("content-type", "application/grpc");
  request.headers.set("te", "trailers");
  request.headers.set("grpc-accept-encoding", "gzip,deflate");
  if (options.compress) request.headers.set("grpc-encoding", "gzip");
  pass_on_deadline(request.headers);
  return request;
}

// As gRPC defines it, for the replies of proxies.
Code code_for_http(int status) noexcept {
  if (status == 400) return Code::internal;
  if (status == 401) return Code::unauthenticated;
  if (status == 403) return Code::permission_denied;
  if (status == 404) return Code::unimplemented;
  return status == 429 || (status >= 502 && status <= 504) ? Code::unavailable : Code::unknown;
}

}  // namespace

UntypedCall::UntypedCall(Call call, const CallOptions& options)
    : call_(std::move(call)),
      compresses_(options.compress),
      max_message_size_(options.max_message_size),
      reply_metadata_(options.reply_metadata),
      trailers_(options.trailers) {}

bool UntypedCall::write(const Message& message, bool may_compress) {
  outgoing_.clear();
  add_frame(message, compresses_ && may_compress, outgoing_);
  return call_.write(outgoing_);
}

void UntypedCall::check_head() {
  if (head_checked_) return;
  const Headers& head = call_.headers();
  if (!grpc_code(head) && (call_.status() != 200 || !is_grpc(head))) {
    throw CallError(code_for_http(call_.status()),
                    "the reply is not gRPC, and has the status " + std::to_string(call_.status()));
  }
  if (reply_metadata_ && !grpc_code(head)) *reply_metadata_ = head;
  head_checked_ = true;
}

void UntypedCall::check_status() {
  const Headers& fields = call_.trailers().empty() ? call_.headers() : call_.trailers();
  if (trailers_) *trailers_ = fields;
  const std::optional<Code> code = grpc_code(fields);
  if (!code) throw CallError(Code::internal, "the reply ended without a status");
  if (code == Code::deadline_exceeded) client::throw_if_deadline_is_due();
  if (code != Code::ok) throw CallError(grpc_error(fields));
}

bool UntypedCall::read(Message& message) {
  check_head();
  std::optional<std::string_view> bytes;
  try {
    bytes = next(max_message_size_, call_.headers().get("grpc-encoding").value_or(""));
  } catch (const http::Rejection& rejection) {
    if (!call_.trailers().empty()) check_status();  // It says why the message was cut short.
    throw CallError(rejection.code(), std::string("in the reply, ") + rejection.what());
  }
  if (!bytes) {
    check_status();
  } else if (!message.ParseFromArray(bytes->data(), static_cast<int>(bytes->size()))) {
    throw CallError(Code::internal,
                    "the reply is not a valid " + std::string(message.GetTypeName()));
  }
  return bytes.has_value();
}

void UntypedCall::read_only(Message& message) {
  if (!read(message) || read(message))
    throw CallError(Code::unimplemented, "the server did not send exactly one reply");
}

Client::Client(std::string_view endpoint, ClientOptions options)
    : transport_(endpoint, on_http2(std::move(options))) {}

Client::Client(const std::vector<std::string>& endpoints, ClientOptions options)
    : transport_(endpoints, on_http2(std::move(options))) {}

Client::Client(weft::Client transport) : transport_(std::move(transport)) {
  if (transport_.options().protocol != ClientOptions::Protocol::http2) {
    throw std::invalid_argument("gRPC needs a client whose protocol is http2");
  }
}

UntypedCall Client::send(std::string_view path, const Message& request,
                         const CallOptions& options) const {
  std::string frame;
  add_frame(request, options.compress, frame);
  ClientRequest whole = request_to(path, options);
  whole.body = frame;
  whole.may_pause = this_task::deadline() != never;
  return {transport_.send(std::move(whole)), options};
}

UntypedCall Client::open(std::string_view path, const Message* only,
                         const CallOptions& options) const {
  ClientRequest head = request_to(path, options);
  head.may_pause = true;
  UntypedCall call(transport_.open(std::move(head)), options);
  if (only) {
    call.write(*only, true);
    call.finish();
  }
  return call;
}

}  // namespace weft::rpc
