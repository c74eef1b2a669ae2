#pragma once

#include "weft/http/request_context.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/semaphore.hpp"
#include "weft/scheduler/standby.hpp"

namespace weft::http {

/// A `Deadline` that the client can rely on. A handler sees a deadline only when it waits, so if it
/// is stuck in a blocking call or a computation then, another task sends the 504. That task is
/// started only once the handler has been held up in such a way.
class TimeLimit {
 public:
  TimeLimit(RequestContext& context, TimePoint due);
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit() { ended_.release(); }

 private:
  void watch();

  RequestContext& context_;
  const Deadline deadline_;
  const TimePoint due_ = this_task::deadline();
  Semaphore ended_{0};
  Standby watchdog_;  // Last, so that its job ends first.
};

}  // namespace weft::http
