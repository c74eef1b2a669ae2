// What the process may use of its machine.
#pragma once

#include <cstdint>

namespace weft {

/// In bytes: the smallest limit among the process's cgroups, or else the machine's memory.
std::uint64_t memory_limit();

/// The size of the thread-local variables of the program and its libraries, which each task with
/// its own thread-locals takes once it has started.
std::uint64_t thread_local_size() noexcept;

}  // namespace weft
