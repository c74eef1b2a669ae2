// gRPC's status fields. Details travel in a google.rpc.Status, which is read and written by field
// number here: a program that links its own copy of that type would refuse to start beside ours.
#include <google/protobuf/unknown_field_set.h>

#include <tuple>
#include <vector>

#include "grpc/base64.hpp"
#include "weft/grpc/fields.hpp"
#include "weft/http/syntax.hpp"
#include "weft/metrics/text.hpp"

namespace weft::rpc {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

enum StatusField { status_code = 1, status_message = 2, status_details = 3 };
enum AnyField { any_type_url = 1, any_value = 2 };

std::string serialized(const UnknownFieldSet& fields) {
  std::string bytes;
  std::ignore = fields.SerializeToString(&bytes);
  return bytes;
}

std::vector<std::string> strings_in(const std::string& message, int number) {
  std::vector<std::string> found;
  UnknownFieldSet fields;
  if (!fields.ParseFromString(message)) return found;
  for (int index = 0; index < fields.field_count(); ++index) {
    const UnknownField& field = fields.field(index);
    if (field.number() == number && field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
      found.emplace_back(field.length_delimited());
    }
  }
  return found;
}

}  // namespace

void add_grpc_status(const Error& error, Headers& to) {
  // Stock clients refuse more than 8 KiB of trailers, and an escape makes three bytes of one.
  const std::string message = detail::valid_utf8(std::string_view(error.what()).substr(0, 1536));
  to.set("grpc-status", std::to_string(static_cast<int>(error.code())));
  std::string text = http::escape_text(message);
  // HTTP/2 allows no space at either end of a value.
  if (text.ends_with(' ')) text.replace(text.size() - 1, 1, "%20");
  if (text.starts_with(' ')) text.replace(0, 1, "%20");
  to.set("grpc-message", text);
  if (error.details.empty()) return;
  UnknownFieldSet status;
  status.AddVarint(status_code, static_cast<std::uint64_t>(error.code()));
  status.AddLengthDelimited(status_message, message);
  for (const auto& [type, bytes] : error.details) {
    UnknownFieldSet any;
    any.AddLengthDelimited(any_type_url, "type.googleapis.com/" + type);
    any.AddLengthDelimited(any_value, bytes);
    status.AddLengthDelimited(status_details, serialized(any));
  }
  to.set("grpc-status-details-bin", to_base64(serialized(status)));
}

Error grpc_error(const Headers& in) {
  const std::string_view message = in.get("grpc-message").value_or("");
  Error error(grpc_code(in).value_or(Code::unknown),
              http::percent_decode(message).value_or(std::string(message)));
  const std::string status =
      from_base64(in.get("grpc-status-details-bin").value_or("")).value_or("");
  for (const std::string& any : strings_in(status, status_details)) {
    const std::vector<std::string> urls = strings_in(any, any_type_url);
    const std::vector<std::string> values = strings_in(any, any_value);
    if (urls.empty()) continue;
    error.details.push_back(
        {urls.back().substr(urls.back().rfind('/') + 1), values.empty() ? "" : values.back()});
  }
  return error;
}

}  // namespace weft::rpc
