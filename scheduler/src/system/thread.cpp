#include "system/thread.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>

namespace weft::detail {

ThreadState thread_state(pid_t thread) noexcept {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "/proc/self/task/%d/stat", thread);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return ThreadState::unknown;
  const ssize_t size = read(file, text.data(), text.size());
  close(file);

  // The line starts "id (name) state", and the name may hold parentheses of its own.
  const std::string_view line(text.data(), size > 0 ? size : 0);
  const std::size_t name_end = line.rfind(')');
  if (name_end == std::string_view::npos || name_end + 2 >= line.size()) {
    return ThreadState::unknown;
  }
  const char state = line[name_end + 2];
  return state == 'S' || state == 'D' ? ThreadState::asleep : ThreadState::runnable;
}

Duration thread_cpu_time(pid_t thread) noexcept {
  // The kernel's id for a thread's CPU clock. pthread_getcpuclockid would make the same one, but
  // needs a handle that is still valid.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | 6U);
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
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

}  // namespace weft::detail
