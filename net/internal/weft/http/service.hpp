// What a protocol needs from the server above it.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "weft/http/error.hpp"
#include "weft/net/budget.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::http {

using net::Budget;
class Exchange;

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
    flood,
    overload,
    in_flight,
    memory,
    rate_limit,
    breaker,
  };
  /// The reasons as metric labels, in the same order.
  static constexpr std::array reason_names{
      "malformed", "unsupported", "header_too_large", "body_too_large", "timeout",    "tls",
      "flood",     "overload",    "in_flight",        "memory",         "rate_limit", "breaker"};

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

/// Those that a protocol enforces itself.
struct Limits {
  /// When a connection is asked to leave. That varies by a tenth, or all would leave at once.
  [[nodiscard]] TimePoint retirement_of(TimePoint accepted_at) const noexcept {
    if (max_connection_age == Duration::max()) return never;
    return accepted_at + max_connection_age -
           max_connection_age / 10'000 * (accepted_at.time_since_epoch().count() / 100 % 1000);
  }

  std::size_t max_header_size = 0;
  Duration header_timeout{};
  Duration stall_timeout{};
  Duration idle_timeout{};
  Duration max_connection_age = Duration::max();
};

/// Serves the requests of one port, from any number of tasks.
class Service {
 public:
  /// Runs the handler, and ends the reply with `Exchange::finish` or `Exchange::abort`.
  virtual void serve(Exchange& exchange) noexcept = 0;
  /// For a request that never got as far as `serve`.
  virtual void note(const Rejection& rejection) noexcept = 0;

  [[nodiscard]] virtual Limits limits() const noexcept = 0;
  /// In bytes, for all that is buffered of bodies.
  [[nodiscard]] virtual Budget& body_budget() noexcept = 0;
  /// Whether clients should be told to take further requests elsewhere.
  [[nodiscard]] virtual bool draining() const noexcept = 0;

 protected:
  ~Service() = default;
};

}  // namespace weft::http
