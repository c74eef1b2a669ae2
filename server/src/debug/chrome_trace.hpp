#pragma once

#include "weft/http/response.hpp"
#include "weft/scheduler/inspection.hpp"

namespace weft::server {

/// Streams `trace` in Chrome's trace event format, which Perfetto opens, with a lane for each
/// thread.
void write_chrome_trace(const Trace& trace, Response& response);

}  // namespace weft::server
