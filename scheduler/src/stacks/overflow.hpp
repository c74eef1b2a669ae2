#pragma once

#include <cstddef>
#include <memory>
#include <optional>

namespace weft::detail {

/// While it lives, a task that overflows its stack on this thread is named on standard error. The
/// fault then goes on to the handler that was there before, or ends the process.
class OverflowReporter {
 public:
  struct Overflow {
    const char* task_name = nullptr;
    std::size_t stack_size = 0;
  };
  /// Called in a signal handler. Empty unless `address` is in the running task's guard.
  using Diagnose = std::optional<Overflow> (*)(const void* address) noexcept;

  explicit OverflowReporter(Diagnose diagnose) noexcept;
  OverflowReporter(const OverflowReporter&) = delete;
  OverflowReporter& operator=(const OverflowReporter&) = delete;
  ~OverflowReporter();

 private:
  std::unique_ptr<std::byte[]> signal_stack_;
};

}  // namespace weft::detail
