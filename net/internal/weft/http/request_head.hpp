#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "weft/http/attachment.hpp"
#include "weft/http/headers.hpp"
#include "weft/http/target.hpp"
#include "weft/net/endpoint.hpp"
#include "weft/net/tls.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::http {

/// Throws a `Rejection`.
void check_host(std::string_view host);

/// All that is known of a request before its body. A codec fills it and keeps it.
struct RequestHead {
  /// Parses the target. Throws a `Rejection`.
  void check_target();
  [[nodiscard]] bool is_head() const noexcept { return method == std::string_view("HEAD"); }
  /// That of a target that is a whole URL, or else the `Host` field or HTTP/2's `:authority`.
  [[nodiscard]] std::string_view host() const noexcept {
    return target.authority().empty() ? headers.get("Host").value_or("") : target.authority();
  }
  [[nodiscard]] std::size_t memory() const noexcept;
  /// Readies it for another request.
  void recycle() noexcept;

  std::string method;
  std::string_view protocol;
  Target target;
  Headers headers;
  std::optional<std::uint64_t> content_length;
  bool has_body = false;

  net::Endpoint peer;
  const net::TlsInfo* tls = nullptr;
  Attachment* attachment = nullptr;  // Its connection's, if it has one.
  TimePoint arrived_at{};
};

}  // namespace weft::http
