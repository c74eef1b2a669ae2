#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>

#include "system/relaxed.hpp"

namespace weft::detail {

/// The kernel thread under a worker, for code that knows nothing of workers. Only that thread
/// writes it.
struct Carrier {
  /// Whether the running task holds a standard lock, or is taking one. To other threads, a hint.
  [[nodiscard]] bool is_near_lock() const noexcept {
    return held_locks > 0 || lock_attempts.load(std::memory_order_relaxed) % 2 == 1;
  }

  std::atomic<pid_t> thread_id{0};
  /// Set while it is between two sets of thread-locals. See thread_locals/credentials.hpp. Not a
  /// bool, whose atomic methods are real calls that a sanitizer would see.
  std::atomic<int> switching{0};
  /// The standard locks that the running task holds. See locks/.
  Relaxed<unsigned> held_locks;
  /// Rises before and after each attempt to take one, so it is odd during an attempt.
  std::atomic<std::uint32_t> lock_attempts{0};
  Carrier* next_registered = nullptr;
};

}  // namespace weft::detail
