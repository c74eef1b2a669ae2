#include <array>
#include <system_error>

#include "scheduler/fixture.hpp"
#include "weft/scheduler/standby.hpp"

namespace weft::testing {
namespace {

using StacksDeathTest = ::testing::TestWithParam<StackGuards>;
INSTANTIATE_TEST_SUITE_P(Guards, StacksDeathTest,
                         ::testing::Values(StackGuards::automatic, StackGuards::mprotect));

template <std::size_t frame_size>
[[gnu::noinline]] int recurse(int depth) {
  std::array<volatile char, frame_size> frame;
  frame[0] = 1;
  return depth == 0 ? 0 : recurse<frame_size>(depth - 1) + frame[0];
}

TEST_P(StacksDeathTest, OverflowNamesTheTaskAndTheSetting) {
  const auto overflow = [](int (*function)(int)) {
    run({.stack_guards = GetParam()}, [function] {
      this_task::set_name("deep diver");
      function(1 << 30);
    });
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const std::string message = "stack overflow in task \"deep diver\".*" +
                              std::string(own_thread_locals() ? "8192" : "256") +
                              " KiB.*stack_size";
  EXPECT_DEATH(overflow(recurse<100>), message);
  EXPECT_DEATH(overflow(recurse<3'000'000>), message);  // A frame larger than the guard.
}

TEST(Stacks, HaveTheSizeAskedFor) {
  EXPECT_EQ(run({.stack_size = 4 << 20}, [] { return recurse<10'000>(300); }), 300);
}

// ThreadSanitizer supports some 8,000 stacks, and both sanitizers keep freed memory.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)

TEST(Stacks, MemoryFallsBackAfterABurst) {
  if (emulated()) GTEST_SKIP();
  run({.procs = 2}, [] {
    constexpr std::size_t mebibyte = 1 << 20;
    const std::size_t before = resident_bytes();
    Channel<int> gate;
    TaskGroup group;
    std::size_t started = 0;
    try {
      for (; started < 100'000; ++started) {
        group.go([&] { gate.receive(); });
        if (started % 64 == 0) yield();
      }
    } catch (const std::system_error&) {
      ASSERT_GT(started, 20'000);  // All that a kernel without guard markers allows.
    }
    await_waiting_tasks(started);
    EXPECT_GT(resident_bytes(), before + 60 * mebibyte);
    const std::size_t each = (own_thread_locals() ? 2 : 1) * getpagesize() + 1024;
    EXPECT_LT(resident_bytes(), before + 4 * mebibyte + started * each);
    gate.close();
    group.wait();
    EXPECT_TRUE(eventually([&] { return resident_bytes() < before + 8 * mebibyte; }));
  });
}

TEST(Stacks, AtTheMappingLimitNewTasksAreRefusedAndAcceptedOnesRun) {
  if (emulated() && own_thread_locals()) GTEST_SKIP();  // qemu takes minutes for so many threads.
  std::size_t max_map_count = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> max_map_count;
  std::vector<std::string> errors;
  run({.procs = 2, .stack_guards = StackGuards::mprotect, .log = errors_into(errors)}, [&] {
    Channel<int> gate;
    std::atomic<std::size_t> finished = 0;
    std::size_t accepted = 0;
    TaskGroup group;
    const auto start_too_many = [&] {
      for (; accepted < max_map_count; ++accepted) {
        group.go([&] {
          gate.receive();
          ++finished;
        });
        if (accepted % 64 == 0) yield();
      }
    };
    EXPECT_THROW(start_too_many(), std::system_error);
    gate.close();
    group.wait();
    EXPECT_EQ(finished, accepted);
    EXPECT_NO_THROW(group.go([] {}));
  });
  EXPECT_THAT(errors, ::testing::ElementsAre(::testing::StartsWith("out of stacks")));
}

TEST(Stacks, AtTheLimitAStandbyIsSkippedRatherThanWaitedFor) {
  if (emulated() && own_thread_locals()) GTEST_SKIP();
  run({.procs = 1, .stack_guards = StackGuards::mprotect, .log = [](Severity, std::string_view) {}},
      [] {
        std::size_t max_map_count = 0;
        std::ifstream("/proc/sys/vm/max_map_count") >> max_map_count;
        Channel<int> gate;
        std::size_t finished = 0;
        TaskGroup group;
        const auto hold_a_stack = [&] {
          gate.receive();
          {
            const Standby standby([] {});
            yield();
          }
          std::atomic_ref(finished).fetch_add(1);
        };
        std::size_t accepted = 0;
        try {
          for (; accepted < max_map_count; ++accepted) group.go(hold_a_stack);
        } catch (const std::system_error&) {
        }
        gate.close();
        group.wait();
        EXPECT_EQ(finished, accepted);
      });
}

#endif

}  // namespace
}  // namespace weft::testing
