// What travels beside an RPC's messages.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/http/error.hpp"
#include "weft/http/headers.hpp"

namespace weft::rpc {

/// Metadata is headers and trailers. These two also take any bytes, under a name that ends in
/// `-bin`. They throw as `Headers::add` does, and an `Error` for bad base64.
void add_metadata(Headers& to, std::string_view name, std::string_view value);
std::optional<std::string> find_metadata(const Headers& in, std::string_view name);

/// `throw with_detail(Error(Code::unavailable), retry_info)`.
template <class Detail>
Error with_detail(Error error, const Detail& detail) {
  error.details.push_back({std::string(detail.GetTypeName()), detail.SerializeAsString()});
  return error;
}

/// The first detail of that type.
template <class Detail>
std::optional<Detail> find_detail(const Error& error) {
  Detail detail;
  for (const auto& [type, bytes] : error.details) {
    if (type == detail.GetTypeName() && detail.ParseFromString(bytes)) return detail;
  }
  return std::nullopt;
}

}  // namespace weft::rpc
