#pragma once

#include "routing/router.hpp"
#include "serving/observer.hpp"
#include "weft/scheduler/task_trace.hpp"

namespace weft::server {

/// Puts the calling task into a request's trace for the scope. Unless the request is `traced`, the
/// caller's context is only passed on. It allocates only for `tracestate`, baggage or an export.
class RequestTrace final : public Observer {
 public:
  RequestTrace(const Headers& headers, const Destination& destination, bool traced);
  RequestTrace(const RequestTrace&) = delete;
  RequestTrace& operator=(const RequestTrace&) = delete;
  ~RequestTrace();

  /// Ends the request's span, if it is sampled.
  void on_finished(const FinishedRequest& finished) noexcept override {
    if (recorded_) [[unlikely]]
      record(finished);
  }

 private:
  struct Recorded {
    detail::TraceContext context;
    std::uint64_t parent_id;
    TimePoint taken_up_at;
    std::uint32_t handoffs_before;
  };

  void record(const FinishedRequest& finished) noexcept;

  const Destination& destination_;
  detail::TaskTrace trace_;
  detail::TaskTrace* outer_ = nullptr;
  bool is_installed_ = false;
  std::optional<Recorded> recorded_;
};

}  // namespace weft::server
