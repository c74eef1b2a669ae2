#pragma once

#include <memory>
#include <optional>

#include "client/backend.hpp"
#include "weft/tracing/span_record.hpp"

namespace weft::client {

/// The span of one call, across its attempts.
class CallSpan {
 public:
  /// Puts the trace context into `head`. Null unless the call is sampled.
  static std::unique_ptr<CallSpan> begin(OutgoingHead& head, bool is_grpc);

  CallSpan(tracing::SpanRecord record, const OutgoingHead& head, bool is_grpc);

  void note_attempt(const Backend& backend);
  void note_failure(const CallError& error) { record_.fail(error.what()); }
  /// `status` is 0 if no reply came. Only a gRPC call has a `code`.
  void end(int status, std::optional<Code> code) noexcept;

 private:
  tracing::SpanRecord record_;
  const std::string path_;  // Without the query, which may hold secrets.
  std::int64_t attempts_ = 0;
};

}  // namespace weft::client
