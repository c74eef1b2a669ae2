// On a C library whose control block Weft cannot make sense of, tasks still keep their values.
#include <pthread.h>

#include <string>

#include "check.hpp"

// The self-check finds the thread's id by its effect on this function.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_getcpuclockid(pthread_t /*thread*/, clockid_t* clock) noexcept {
  *clock = CLOCK_THREAD_CPUTIME_ID;
  return 0;
}

namespace {
thread_local volatile int current_user = 0;
}

int main() {
  std::string first_line;
  const auto keep = [&](weft::Severity, std::string_view line) {
    if (first_line.empty()) first_line = line;
  };
  weft::run({.procs = 2, .max_threads = 64, .log = keep}, [] {
    check(!weft::scheduler_stats().own_thread_locals, "the self-check fails");
    in_tasks(200, [](int user) {
      current_user = user;
      wait_a_little();
      check(current_user == user, "each task keeps its value");
    });
  });
  check(first_line.starts_with("tasks cannot have their own thread-locals"), "the log says so");
}
