// What tests read about their own process, and how they wait for it to change.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "weft/scheduler.hpp"

namespace weft::testing {

#if defined(__SANITIZE_THREAD__)
inline constexpr bool thread_sanitizer = true;
#else
inline constexpr bool thread_sanitizer = false;
#endif
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

inline std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}
inline std::ptrdiff_t thread_count() { return entries_in("/proc/self/task"); }
inline std::ptrdiff_t descriptor_count() { return entries_in("/proc/self/fd"); }

inline std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize();
}

/// Polls for a state that announces itself in no other way. The bound only ends a failing test.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition) {
  const TimePoint give_up = after(std::chrono::seconds(60));
  while (!condition()) {
    if (Clock::now() > give_up) return false;
    sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

}  // namespace weft::testing
