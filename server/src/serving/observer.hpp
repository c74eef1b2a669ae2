#pragma once

#include <cstdint>
#include <optional>

#include "weft/http/request.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::server {

/// A request that has been answered, refused or given up, with its final outcome.
struct FinishedRequest {
  const Request& request;
  int status;
  /// Only an RPC has one.
  std::optional<Code> code;
  Duration duration;
  std::uint64_t bytes_sent;
  /// An event stream, a streaming RPC or an upgrade, whose duration says nothing about latency.
  bool is_stream;
};

/// Hears of each request to the routes that it watches, in the request's own task.
class Observer {
 public:
  virtual void on_finished(const FinishedRequest& finished) noexcept = 0;

 protected:
  ~Observer() = default;
};

}  // namespace weft::server
