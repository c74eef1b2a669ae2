#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>

#include "weft/http/exchange.hpp"
#include "weft/http/fields.hpp"
#include "weft/http/gzip.hpp"
#include "weft/rpc/metadata.hpp"
#include "weft/rpc/service.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::rpc {
namespace {

using http::Rejection;

void parse_request(std::string_view bytes, Message& message, Code failure) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  throw Rejection(Rejection::Reason::malformed, failure,
                  "the message is not a valid " + std::string(message.GetTypeName()));
}

[[noreturn]] void reject_count(const char* how_many) {
  throw Rejection(Rejection::Reason::malformed, Code::unimplemented,
                  std::string("the method takes one message, and got ") + how_many);
}

}  // namespace

const google::protobuf::ServiceDescriptor& Service::descriptor_named(const std::string& name) {
  const auto* found = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
  if (!found) throw std::logic_error("the .pb.cc file that declares " + name + " is not linked in");
  return *found;
}

Context::Context(Request& request, Response& response, bool streams)
    : request_(request), response_(response), grpc_(is_grpc(request.headers())) {
  const std::string_view type = http::media_type(request.header("Content-Type").value_or(""));
  const auto is = [type](std::string_view name) { return http::iequals(type, name); };
  encoding_ = request.header(grpc_ ? "grpc-encoding" : "Content-Encoding").value_or("");
  if (grpc_) {
    if (!is("application/grpc") && !is("application/grpc+proto")) {
      throw Rejection(Rejection::Reason::unsupported, Code::unimplemented,
                      "messages must be protobuf");
    }
    http::add_unchecked(response.headers(), "content-type", "application/grpc");
    if (!encoding_.empty())
      http::add_unchecked(response.headers(), "grpc-accept-encoding", "gzip,deflate");
    return;
  }
  json_ = is("application/json");
  if (!json_ && !is("application/proto")) {
    response.header("Accept-Post", "application/json, application/proto, application/grpc");
    throw Rejection(Rejection::Reason::unsupported, 415,
                    "Content-Type must be application/json, application/proto or application/grpc");
  }
  if (streams) throw Error(Code::unimplemented, "this method streams, so call it over gRPC");
}

std::optional<std::string> Context::metadata(std::string_view name) const {
  return find_metadata(request_.headers(), name);
}

void Context::add_metadata(std::string_view name, std::string_view value) {
  rpc::add_metadata(response_.headers(), name, value);
  has_metadata_ = true;
}

void Context::add_trailer(std::string_view name, std::string_view value) {
  if (grpc_) return rpc::add_metadata(response_.trailers(), name, value);
  rpc::add_metadata(response_.headers(), "Trailer-" + std::string(name), value);
}

void Context::send_metadata() {
  if (grpc_) response_.write({});
}

void Context::compress(bool wanted) {
  if (wanted && !announced_gzip_ && !response_.started()) {
    announced_gzip_ = grpc_ ? request_.headers().has_token("grpc-accept-encoding", "gzip")
                            : http::accepts_gzip(request_.headers());
    if (announced_gzip_ && grpc_) response_.header("grpc-encoding", "gzip");
  }
  compresses_ = wanted && announced_gzip_;
}

bool Context::was_compressed() const noexcept {
  return grpc_ ? FrameReader::was_compressed() : !encoding_.empty() && encoding_ != "identity";
}

void Context::will_hold(std::size_t more_bytes) { request_.exchange().hold(more_bytes); }

bool Context::read(Message& message) {
  const std::optional<std::string_view> bytes =
      next(request_.exchange().max_message_size, encoding_);
  if (bytes) parse_request(*bytes, message, Code::internal);
  return bytes.has_value();
}

void Context::read_only(Message& message) {
  if (!grpc_) return read_connect(message);
  if (!read(message)) reject_count("none");
  if (next(request_.exchange().max_message_size, encoding_)) reject_count("more");
}

void Context::read_connect(Message& message) {
  std::string_view body = request_.body();
  std::string inflated;
  if (was_compressed() && !body.empty()) {
    decompress(encoding_, body, request_.exchange().max_message_size, inflated);
    will_hold(inflated.size());
    body = inflated;
  }
  if (!json_) return parse_request(body, message, Code::invalid_argument);
  if (body.starts_with("\xEF\xBB\xBF")) body.remove_prefix(3);
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status =
      google::protobuf::util::JsonStringToMessage({body.data(), body.size()}, &message, options);
  if (status.ok()) return;
  throw Rejection(Rejection::Reason::malformed, Code::invalid_argument,
                  "the body is not a " + std::string(message.GetTypeName()) +
                      " in JSON: " + std::string(status.message()).substr(0, 300));
}

void Context::write(const Message& message) {
  response_.body().clear();  // In case an earlier write was cancelled.
  add_frame(message, compresses_, response_.body());
  response_.write({});
}

void Context::write_only(const Message& message) {
  grpc_ ? add_frame(message, compresses_, response_.body()) : write_connect(message);
}

void Context::write_connect(const Message& message) {
  std::string& body = response_.body();
  body.clear();
  bool valid = message.SerializeToString(&body);
  if (valid && json_) {
    // The JSON printer would silently drop a string that is not UTF-8, which parsing refuses.
    valid = std::unique_ptr<Message>(message.New())->ParseFromString(std::exchange(body, {})) &&
            google::protobuf::util::MessageToJsonString(message, &body).ok();
  }
  if (!valid) {
    throw std::runtime_error("the reply cannot be serialized as a " +
                             std::string(message.GetTypeName()));
  }
  response_.header("Content-Type", json_ ? "application/json" : "application/proto");
  if (!compresses_) return;
  const std::string plain = std::exchange(body, {});
  http::Gzip().add(plain, true, body);
  response_.header("Content-Encoding", "gzip");
}

void Context::end(bool succeeded) {
  if (!grpc_) return;
  if (succeeded) return http::add_unchecked(response_.trailers(), "grpc-status", "0");
  response_.body().clear();
  // An error by itself goes in the head, where a caller would take metadata for trailers.
  if (has_metadata_ && !response_.started() && !this_task::cancelled()) send_metadata();
}

}  // namespace weft::rpc
