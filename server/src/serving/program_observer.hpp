#pragma once

#include <span>

#include "serving/describe.hpp"
#include "serving/observer.hpp"

namespace weft::server {

/// Calls the `on_finished` hooks of one route.
class ProgramObserver final : public Observer {
 public:
  explicit ProgramObserver(std::span<const FinishedHook* const> hooks) noexcept : hooks_(hooks) {}

  void on_finished(const FinishedRequest& finished) noexcept override try {
    const Shield shield;  // A request whose client has gone is recorded like any other.
    for (const FinishedHook* hook : hooks_) {
      try {
        (*hook)(finished);
      } catch (...) {
        finished.request.log().error("on_finished failed: ", describe_current_exception());
      }
    }
  } catch (const std::bad_alloc&) {
    // The request has been served, and only the log line is lost.
  }

 private:
  const std::span<const FinishedHook* const> hooks_;
};

}  // namespace weft::server
