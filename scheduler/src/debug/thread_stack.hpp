// The stack of a task that is on another thread right now.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <vector>

namespace weft::detail {

inline constexpr std::size_t max_frames = 64;

/// Of the calling context.
[[nodiscard]] std::size_t unwind(void** frames) noexcept;

/// For a thread that sleeps in the kernel, without waking it: whatever looks like a return address
/// in the top 256 KiB, up to one in `outermost`. Empty if the thread is awake.
std::vector<void*> search_sleeping_stack(pid_t thread, void* outermost);

/// For a thread that computes: a signal makes it unwind itself. Empty if it does not answer soon.
std::vector<void*> sample_running_stack(pid_t thread);

}  // namespace weft::detail
