// What a codec needs from the server above it.
#pragma once

#include <cstddef>

#include "weft/http/codec.hpp"
#include "weft/http/drain.hpp"
#include "weft/http/rejection.hpp"
#include "weft/net/memory.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::http {

/// Those that a codec enforces itself.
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
  /// Runs the handler, and ends the reply. Returns the time then, which spares the caller the
  /// clock.
  virtual TimePoint serve(RequestHead& head, Codec& codec) noexcept = 0;
  /// For a request that never got as far as `serve`.
  virtual void note(const Rejection& rejection) noexcept = 0;

  [[nodiscard]] virtual Limits limits() const noexcept = 0;
  [[nodiscard]] virtual net::MemoryBudget& memory() noexcept = 0;
  /// Once it has begun, clients are told to take further requests elsewhere.
  [[nodiscard]] virtual Drain& drain() noexcept = 0;

 protected:
  ~Service() = default;
};

}  // namespace weft::http
