#pragma once

#include "weft/server/hooks.hpp"

namespace weft::server {

/// Hears of each request to the routes that it watches, in the request's own task.
class Observer {
 public:
  virtual void on_finished(const FinishedRequest& finished) noexcept = 0;

 protected:
  ~Observer() = default;
};

}  // namespace weft::server
