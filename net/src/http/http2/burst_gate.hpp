#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "weft/scheduler/task.hpp"

namespace weft::http2 {

/// One read can start hundreds of handlers, and each has a stack before it can be refused. If all
/// connections read first, those stacks would exist at once. So a connection that brings bursts
/// reads on only while few of the process's handlers are waiting to start.
class BurstGate {
 public:
  explicit BurstGate(bool starts_handlers) noexcept : bursts_(starts_handlers) {}

  /// False, after a yield, if this round is to go without a read.
  bool may_read() noexcept {
    constexpr std::size_t most_unstarted = 2048;
    constexpr int most_skipped = 32;
    if (!bursts_ || unstarted() < most_unstarted || ++skipped_ > most_skipped) {
      skipped_ = 0;
      return true;
    }
    yield();
    return false;
  }

  void note_handler() noexcept { ++handlers_; }

  /// Lets the handlers that it has been told of start.
  void yield_to_handlers() noexcept {
    constexpr std::size_t burst = 8;  // Fewer are not worth a write that all processors see.
    const std::size_t count = std::exchange(handlers_, 0);
    if (count > 0) bursts_ = count >= burst;
    if (count < burst) return yield();
    unstarted() += count;
    yield();
    unstarted() -= count;
  }

 private:
  static std::atomic<std::size_t>& unstarted() noexcept {
    static constinit std::atomic<std::size_t> count{0};
    return count;
  }

  std::size_t handlers_ = 0;
  int skipped_ = 0;
  bool bursts_;  // It is taken to, until it has shown otherwise.
};

}  // namespace weft::http2
