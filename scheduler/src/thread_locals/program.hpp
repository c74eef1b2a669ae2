// What the running program keeps for each thread.
#pragma once

#include <link.h>

#include <cstddef>

namespace weft::detail {

/// The size of the thread-local variables of the program and the libraries that it has loaded.
/// glibc writes to all of them in each new thread.
struct ThreadLocalBytes {
  std::size_t in_all = 0;
  std::size_t without_sanitizers = 0;
};
ThreadLocalBytes thread_local_bytes() noexcept;

/// Above this size, stacks with their own thread-locals are limited to `max_threads`.
inline constexpr std::size_t large_thread_locals = std::size_t{64} * 1024;

extern constinit bool program_has_keys;  // Atomic through builtins, as in interpose.hpp.

/// Knows whether the program has anything that tasks must not share: a thread-local variable, a
/// pthread key, or a library other than those which the scheduler itself needs.
class ProgramWatch {
 public:
  ProgramWatch() noexcept;

  /// Two loads, so that it can be asked before each wait.
  [[nodiscard]] bool needs_own_thread_locals() const noexcept {
    // Relaxed: a task that depends on the change is ordered after it by other means.
    return !last_library_ || __atomic_load_n(&last_library_->l_next, __ATOMIC_RELAXED) ||
           __atomic_load_n(&program_has_keys, __ATOMIC_RELAXED);
  }

 private:
  // The dynamic linker appends what `dlopen` loads. Interposing that function instead would change
  // whose search path it uses. Null if the answer was yes from the start.
  const link_map* last_library_ = nullptr;
};

}  // namespace weft::detail
