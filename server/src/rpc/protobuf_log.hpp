#pragma once

namespace weft::server {

/// Puts protobuf's messages in Weft's log. It would write to standard error itself, and so block,
/// for each request with a bad string. Call it once.
void take_over_protobuf_log();

}  // namespace weft::server
