// What `on_error` and `on_finished` take.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "weft/http/error.hpp"
#include "weft/http/request.hpp"
#include "weft/http/response.hpp"
#include "weft/scheduler/time.hpp"

namespace weft {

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

using ErrorHook = std::function<void(Request&, Response&, const Error&)>;
using FinishedHook = std::function<void(const FinishedRequest&)>;

}  // namespace weft
