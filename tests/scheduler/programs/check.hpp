// For test programs that cannot link GoogleTest, which has thread-locals of its own.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <weft/scheduler.hpp>

inline void check(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "not so: %s\n", what);
  std::_Exit(1);
}

inline void wait_a_little() {
  for (int round = 0; round < 3; ++round) {
    weft::yield();
    weft::sleep_for(std::chrono::microseconds(200));
  }
}

/// Calls `job` with each number from 1 to `count`, each in a task.
template <class Job>
void in_tasks(int count, Job job) {
  weft::TaskGroup group;
  for (int number = 1; number <= count; ++number) group.go([&job, number] { job(number); });
  group.wait();
}
