#include "weft/rpc/metadata.hpp"

#include "grpc/base64.hpp"
#include "weft/http/syntax.hpp"

namespace weft::rpc {
namespace {

bool is_binary(std::string_view name) noexcept {
  return name.size() > 4 && http::iequals(name.substr(name.size() - 4), "-bin");
}

}  // namespace

void add_metadata(Headers& to, std::string_view name, std::string_view value) {
  is_binary(name) ? to.add(name, to_base64(value)) : to.add(name, value);
}

std::optional<std::string> find_metadata(const Headers& in, std::string_view name) {
  std::optional<std::string_view> text = in.get(name);
  if (!text) return std::nullopt;
  if (!is_binary(name)) return std::string(*text);
  // A proxy may have joined several with commas.
  std::optional<std::string> bytes = from_base64(http::trimmed(http::take_until(*text, ',')));
  if (!bytes) throw Error(Code::invalid_argument, std::string(name) + " is not valid base64");
  return bytes;
}

}  // namespace weft::rpc
