#pragma once

#include <array>
#include <string>

#include "weft/http/error.hpp"

namespace weft::http {

/// A request that Weft itself refuses.
class Rejection : public Error {
 public:
  enum class Reason {
    malformed,
    unsupported,
    header_too_large,
    body_too_large,
    timeout,
    tls,
    proxy_protocol,
    flood,
    overload,
    in_flight,
    memory,
    rate_limit,
    breaker,
  };
  /// The reasons as metric labels, in the same order.
  static constexpr std::array reason_names{"malformed",      "unsupported", "header_too_large",
                                           "body_too_large", "timeout",     "tls",
                                           "proxy_protocol", "flood",       "overload",
                                           "in_flight",      "memory",      "rate_limit",
                                           "breaker"};

  Rejection(Reason reason, int status, const std::string& message)
      : Error(status, message), reason_(reason) {}

  Rejection(Reason reason, Code code, const std::string& message)
      : Error(code, message), reason_(reason) {}

  [[nodiscard]] Reason reason() const noexcept { return reason_; }

 private:
  Reason reason_;
};

/// A 400.
inline Rejection malformed(const std::string& message) {
  return {Rejection::Reason::malformed, 400, message};
}

/// A 503, for what the memory budget has no room for.
inline Rejection out_of_memory() {
  return {Rejection::Reason::memory, 503, "the server has no room left (max_buffered_bytes)"};
}

}  // namespace weft::http
