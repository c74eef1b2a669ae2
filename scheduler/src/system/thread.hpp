// What the scheduler asks of the kernel about threads.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "weft/scheduler/time.hpp"

namespace weft::detail {

enum class ThreadState {
  runnable,  ///< On a CPU, or waiting for one.
  asleep,    ///< Blocked in the kernel.
  unknown,   ///< /proc could not be read.
};

ThreadState thread_state(pid_t thread) noexcept;

/// Whether a thread that was seen asleep has woken since, or only waits for a page fault or a
/// change of mappings. Those queue behind any other thread's. False if /proc cannot be read.
bool only_waits_for_memory(pid_t thread) noexcept;
/// The same, from the text of its `syscall` file.
bool only_waits_for_memory(std::string_view call) noexcept;

/// The time that a thread of this process has spent on a CPU. Zero if it has gone. The id 0
/// is the calling thread.
Duration thread_cpu_time(pid_t thread) noexcept;

/// How often the calling thread has slept in the kernel.
long sleeps_of_this_thread() noexcept;

/// Names the calling thread, and sets how late the kernel may end its sleeps.
void describe_this_thread(const std::string& name, Duration timer_slack) noexcept;

/// Asks for short turns on a CPU, which get a thread there sooner when it wakes. Zero asks for the
/// default. Kernels before 6.12 ignore it.
void set_kernel_slice(pid_t thread, Duration slice) noexcept;

/// The number of CPUs that the process may run on.
unsigned affinity_count() noexcept;

/// Keeps `thread` to `cpus` of those, always the same ones, until it calls `free_this_thread`.
void confine_thread(pid_t thread, unsigned cpus) noexcept;
void free_this_thread() noexcept;

/// The threads of the process, apart from a sanitizer's. 0 if /proc cannot be read.
unsigned program_thread_count() noexcept;

}  // namespace weft::detail
