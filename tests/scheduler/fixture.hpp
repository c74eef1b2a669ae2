#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/runtime.hpp"
#include "core/task_life.hpp"
#include "support/process.hpp"
#include "task/wait_state.hpp"
#include "weft/scheduler.hpp"

namespace weft::testing {

using namespace std::chrono_literals;

/// ctest runs each test twice, with WEFT_TEST_THREAD_LOCALS set to `own` and to `shared`.
inline bool own_thread_locals() {
  const char* mode = std::getenv("WEFT_TEST_THREAD_LOCALS");
  return !mode || std::string_view(mode) == "own";
}

inline Options in_tested_mode(Options options) {
  if (options.thread_locals == ThreadLocals::automatic) {
    options.thread_locals = own_thread_locals() ? ThreadLocals::own : ThreadLocals::shared;
  }
  return options;
}

/// These two hide Weft's own, and put the scheduler in that mode.
struct Scheduler : weft::Scheduler {
  explicit Scheduler(Options options = {}) : weft::Scheduler(in_tested_mode(std::move(options))) {}
};

inline constexpr struct {
  template <class F>
  auto operator()(Options options, F&& first_task) const {
    return weft::run(in_tested_mode(std::move(options)), std::forward<F>(first_task));
  }
  template <class F>
  auto operator()(F&& first_task) const {
    return (*this)({}, std::forward<F>(first_task));
  }
} run;

/// Under qemu-user, /proc describes the emulator: its threads, its memory and its system calls.
inline bool emulated() { return std::getenv("WEFT_EMULATED_PROGRAM") != nullptr; }

/// Runs a test at 1, 2, 8 and 64 processors, and checks that it leaks no descriptor.
class AtAnyProcs : public ::testing::TestWithParam<unsigned> {
 protected:
  template <class F>
  void in_task(F body, Options options = {}) {
    const std::ptrdiff_t descriptors = descriptor_count();
    options.procs = GetParam();
    run(std::move(options), std::move(body));
    EXPECT_EQ(descriptor_count(), descriptors);
  }
};

/// By each task's own word: the figure in the stats also has those that are between two states.
inline void await_waiting_tasks(std::size_t count) {
  ASSERT_TRUE(eventually([count] {
    std::size_t waiting = 0;
    detail::current_task()->runtime->tasks.for_each([&waiting](const detail::Task& task) {
      waiting += task.wait_state & detail::wait_state::open;
    });
    return waiting >= count;
  }));
}

/// A log that leaves out warnings: on a stalled machine, any task may be seen to block.
inline auto errors_into(std::vector<std::string>& errors) {
  return
      [&errors, lock = std::make_shared<std::mutex>()](Severity severity, std::string_view line) {
        const std::scoped_lock held(*lock);
        if (severity != Severity::warning) errors.emplace_back(line);
      };
}

/// Occupies the thread without ever calling the scheduler.
inline void compute_until(const std::atomic<bool>& done) {
  while (!done) {
  }
}

/// Sleeps in the kernel without telling the scheduler.
inline void block_until(const std::atomic<bool>& done) { done.wait(false); }

inline void set(std::atomic<bool>& flag) {
  flag = true;
  flag.notify_all();
}

}  // namespace weft::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define WEFT_SUITE_AT_ANY_PROCS(Suite)                                       \
  class Suite : public AtAnyProcs {};                                        \
  INSTANTIATE_TEST_SUITE_P(Procs, Suite, ::testing::Values(1U, 2U, 8U, 64U), \
                           ::testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
