// Deadlines and cancellation. Each task has one deadline and one cancelled flag.
#pragma once

#include "weft/scheduler/time.hpp"

namespace weft {

/// Thrown by sleeps, channel waits and I/O in a task that is cancelled or past its deadline.
/// Taking a lock never throws it, and nothing does while the stack unwinds.
///
/// It is no `std::exception`, so that a loop which retries after errors does not swallow it.
class Cancelled {
 public:
  enum class Reason { requested, deadline };

  explicit Cancelled(Reason reason = Reason::requested) noexcept : reason_(reason) {}

  [[nodiscard]] Reason reason() const noexcept { return reason_; }
  [[nodiscard]] const char* what() const noexcept;

 private:
  Reason reason_;
};

/// Brings the calling task's deadline forward until the end of the scope. It never extends it.
/// Throws `std::logic_error` on a plain thread.
class [[nodiscard]] Deadline {
 public:
  explicit Deadline(TimePoint when);
  template <class Rep, class Period>
  explicit Deadline(std::chrono::duration<Rep, Period> limit) : Deadline(after(limit)) {}
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

 private:
  TimePoint outer_;
};

/// Until the end of the scope, waits ignore cancellation and the deadline set so far. A `Deadline`
/// inside it still holds.
class [[nodiscard]] Shield {
 public:
  Shield() noexcept;
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;
  ~Shield();

 private:
  TimePoint outer_ = never;
};

namespace this_task {

/// `never` if it has none.
TimePoint deadline() noexcept;

/// Whether a wait would throw `Cancelled` now. For code that computes and never waits.
bool cancelled() noexcept;
void throw_if_cancelled();

}  // namespace this_task
}  // namespace weft
