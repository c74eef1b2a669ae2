#pragma once

#include <cstddef>
#include <memory>

namespace weft::detail {

/// While it lives, a task that overflows its stack on this thread is named on standard error. The
/// fault then goes on to the handler that was there before, or ends the process.
class OverflowReporter {
 public:
  OverflowReporter() noexcept;
  OverflowReporter(const OverflowReporter&) = delete;
  OverflowReporter& operator=(const OverflowReporter&) = delete;
  ~OverflowReporter();

 private:
  std::unique_ptr<std::byte[]> signal_stack_;
};

}  // namespace weft::detail
