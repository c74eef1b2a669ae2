// How a handler fails on purpose.
#pragma once

#include <stdexcept>
#include <string>

namespace weft {

/// Thrown from a handler or middleware, it becomes the reply. The client sees the message, except
/// with status 500, where it goes to the log alone. Any other exception is a 500.
class Error : public std::runtime_error {
 public:
  /// `status` is from 400 to 599; anything else counts as 500. Without a message, the status's own
  /// name is used.
  explicit Error(int status, const std::string& message = {});

  [[nodiscard]] int status() const noexcept { return status_; }

 private:
  int status_;
};

}  // namespace weft
