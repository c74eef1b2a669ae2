#include "system/thread.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <string_view>

#include "system/sanitizers.hpp"

namespace weft::detail {
namespace {

/// That of the first thread, which is what `taskset` and container runtimes set.
struct ProcessAffinity {
  ProcessAffinity() noexcept { sched_getaffinity(getpid(), size, sets.data()); }

  [[nodiscard]] unsigned count() const noexcept {
    return std::max(static_cast<unsigned>(CPU_COUNT_S(size, sets.data())), 1U);
  }

  std::array<cpu_set_t, 8> sets{};  // The kernel supports 8,192 CPUs.
  const std::size_t size = sizeof sets;
};

using ShortText = std::array<char, 64>;

// Empty if it cannot be read. It allocates nothing, since a blocked thread may hold malloc's lock.
std::string_view start_of_proc_file(pid_t thread, const char* name, ShortText& text) noexcept {
  std::snprintf(text.data(), text.size(), "/proc/self/task/%d/%s", thread, name);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = read(file, text.data(), text.size());
  close(file);
  return {text.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

}  // namespace

ThreadState thread_state(pid_t thread) noexcept {
  ShortText text{};
  // The line starts "id (name) state", and the name may hold parentheses of its own.
  const std::string_view line = start_of_proc_file(thread, "stat", text);
  const std::size_t name_end = line.rfind(')');
  if (name_end == std::string_view::npos || name_end + 2 >= line.size()) {
    return ThreadState::unknown;
  }
  const char state = line[name_end + 2];
  return state == 'S' || state == 'D' ? ThreadState::asleep : ThreadState::runnable;
}

bool only_waits_for_memory(pid_t thread) noexcept {
  ShortText text{};
  return only_waits_for_memory(start_of_proc_file(thread, "syscall", text));
}

bool only_waits_for_memory(std::string_view call) noexcept {
  constexpr int page_fault = -1;
  constexpr std::array waits{page_fault,   SYS_brk,    SYS_madvise, SYS_mmap,
                             SYS_mprotect, SYS_mremap, SYS_munmap};
  int number = 0;
  if (std::from_chars(call.begin(), call.end(), number).ec != std::errc())
    return call.starts_with("running");
  return std::ranges::find(waits, number) != waits.end();
}

Duration thread_cpu_time(pid_t thread) noexcept {
  // The kernel's id for a thread's CPU clock. pthread_getcpuclockid would make the same one, but
  // needs a handle that is still valid.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | 6U);
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

long sleeps_of_this_thread() noexcept {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

void describe_this_thread(const std::string& name, Duration timer_slack) noexcept {
  prctl(PR_SET_NAME, name.c_str());
  prctl(PR_SET_TIMERSLACK, timer_slack.count());
}

void set_kernel_slice(pid_t thread, Duration slice) noexcept {
  struct {  // The kernel's sched_attr, which glibc declares only from 2.41.
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, thread, &attributes, sizeof attributes, 0) != 0) return;
  if (attributes.policy != SCHED_OTHER) return;
  attributes.runtime = slice.count();
  syscall(SYS_sched_setattr, thread, &attributes, 0);
}

unsigned affinity_count() noexcept { return ProcessAffinity().count(); }

void confine_thread(pid_t thread, unsigned cpus) noexcept {
  // At random, so that the containers on one machine do not all choose its first CPUs.
  static const auto start =
      static_cast<std::size_t>(Clock::now().time_since_epoch().count() / 1000);
  ProcessAffinity affinity;
  const unsigned count = affinity.count();
  for (std::size_t cpu = 0, rank = start; cpu < 8 * affinity.size; ++cpu) {
    if (CPU_ISSET_S(cpu, affinity.size, affinity.sets.data()) && rank++ % count >= cpus) {
      CPU_CLR_S(cpu, affinity.size, affinity.sets.data());
    }
  }
  sched_setaffinity(thread, affinity.size, affinity.sets.data());
}

void free_this_thread() noexcept {
  const ProcessAffinity affinity;
  sched_setaffinity(0, affinity.size, affinity.sets.data());
}

unsigned program_thread_count() noexcept {
  struct stat folder{};
  if (stat("/proc/self/task", &folder) != 0) return 0;
  // A folder has two links and one for each subfolder. ThreadSanitizer has a thread of its own.
  return static_cast<unsigned>(folder.st_nlink - 2 - (__tsan_get_current_fiber ? 1 : 0));
}

}  // namespace weft::detail
