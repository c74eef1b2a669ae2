// How a handler fails on purpose, on any protocol.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// gRPC's and Connect's codes.
enum class Code : std::uint8_t {
  ok,
  cancelled,
  unknown,
  invalid_argument,
  deadline_exceeded,
  not_found,
  already_exists,
  permission_denied,
  resource_exhausted,
  failed_precondition,
  aborted,
  out_of_range,
  unimplemented,
  internal,
  unavailable,
  data_loss,
  unauthenticated,
};

/// `NOT_FOUND`, say.
std::string_view name_of(Code code) noexcept;

/// Thrown from a handler or middleware, it becomes the reply. It has both an HTTP status and an RPC
/// code, and whichever is not given follows from the other.
///
/// The client sees the message, except with status 500, where it goes to the log alone. gRPC has no
/// such status, and there only `internal` is hidden. Any other exception is a 500 and `internal`.
class Error : public std::runtime_error {
 public:
  /// A protobuf message that tells an RPC client more. `rpc::with_detail` adds one.
  struct Detail {
    std::string type;  ///< Such as `google.rpc.RetryInfo`.
    std::string bytes;
  };

  /// `status` is from 400 to 599; anything else counts as 500. Without a message, the status's own
  /// name is used.
  explicit Error(int status, const std::string& message = {});
  /// `ok` counts as `unknown`.
  explicit Error(Code code, const std::string& message = {});
  /// For when one does not follow from the other.
  Error(int status, Code code, const std::string& message) : Error(status, message) {
    code_ = code;
  }

  [[nodiscard]] int status() const noexcept { return status_; }
  [[nodiscard]] Code code() const noexcept { return code_; }

  std::vector<Detail> details;

 private:
  int status_;
  Code code_;
};

}  // namespace weft
