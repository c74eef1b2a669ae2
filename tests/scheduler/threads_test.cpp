#include <sched.h>
#include <sys/eventfd.h>

#include <thread>

#include "scheduler/fixture.hpp"
#include "system/thread.hpp"
#include "weft/scheduler/polled_file.hpp"

namespace weft::testing {
namespace {

std::size_t threads_of(const SchedulerStats& stats) {
  return stats.threads_created - stats.threads_retired;
}

TEST(Threads, StopAtTheCapAndExitDownToTheMinimum) {
  Scheduler scheduler(
      {.procs = 2, .max_threads = 32, .min_threads = 3, .idle_thread_timeout = 20ms});
  std::atomic<bool> released = false;
  std::atomic<int> finished = 0;
  for (int task = 0; task < 5000; ++task) {
    scheduler.go([&] {
      block_until(released);
      ++finished;
    });
  }
  EXPECT_TRUE(eventually([&] { return scheduler.stats().thread_limit_hits > 0; }));
  EXPECT_EQ(threads_of(scheduler.stats()), 32U);
  set(released);
  EXPECT_TRUE(eventually([&] { return finished == 5000; }));
  EXPECT_TRUE(eventually([&] { return threads_of(scheduler.stats()) == 3; }));
}

TEST(Threads, DeclaredCallsLeaveTheLastOnesToOtherTasks) {
  run({.procs = 1, .max_threads = 4}, [] {
    std::atomic<bool> released = false;
    std::atomic<int> inside = 0;
    TaskGroup group;
    for (int task = 0; task < 20; ++task) {
      group.go([&] {
        blocking([&] {
          ++inside;
          block_until(released);
        });
      });
    }
    await_waiting_tasks(17);
    EXPECT_TRUE(eventually([&] { return inside == 3; }));
    set(released);
  });
}

TEST(Threads, DeclaredCallsLeaveOneForEachRetiredProcessorToo) {
  run({.procs = 4, .max_threads = 8}, [] {
    std::vector<PolledFile> files;
    files.reserve(4);
    for (int file = 0; file < 4; ++file)
      files.emplace_back(eventfd(0, 0), PolledFile::Placement::spread);
    set_procs(1);
    std::atomic<bool> released = false;
    TaskGroup group;
    for (int task = 0; task < 7; ++task)
      group.go([&] { blocking([&] { block_until(released); }); });
    await_waiting_tasks(3);
    set(released);
  });
}

TEST(Threads, LazyHandoffWaitsForAQueueBeforeItStartsOne) {
  Scheduler scheduler({.procs = 1, .handoff = Handoff::lazy, .time_slice = 1h});
  std::atomic<bool> released = false;
  std::atomic<bool> blocked = false;
  std::atomic<int> finished = 0;
  scheduler.go([&] {
    blocking([&] {
      blocked = true;
      block_until(released);
    });
  });
  ASSERT_TRUE(eventually([&] { return blocked.load(); }));
  scheduler.go([&] { ++finished; });
  const double queued_for = scheduler.stats().runnable_task_seconds;
  EXPECT_TRUE(
      eventually([&] { return scheduler.stats().runnable_task_seconds > queued_for + 0.05; }));
  EXPECT_EQ(scheduler.stats().threads_created, 1U);
  for (int task = 1; task < 16; ++task) scheduler.go([&] { ++finished; });
  EXPECT_TRUE(eventually([&] { return finished == 16; }));
  set(released);
}

TEST(Threads, CanBeConfinedAndFreed) {
  std::thread([] {
    const auto own_cpus = [] {
      cpu_set_t set;
      sched_getaffinity(0, sizeof set, &set);
      return static_cast<unsigned>(CPU_COUNT(&set));
    };
    detail::confine_thread(gettid(), 1);
    EXPECT_EQ(own_cpus(), 1U);
    detail::free_this_thread();
    EXPECT_EQ(own_cpus(), detail::affinity_count());
  }).join();
}

TEST(Procs, RetiredOnesStillServeTheirSocketsAndTimers) {
  run({.procs = 8}, [] {
    std::vector<int> descriptors;
    TaskGroup group;
    for (int task = 0; task < 16; ++task) {
      descriptors.push_back(eventfd(0, EFD_NONBLOCK));
      group.go([file = PolledFile(descriptors.back(), PolledFile::Placement::spread)]() mutable {
        sleep_for(20ms);
        for (eventfd_t count = 0; eventfd_read(file.descriptor(), &count) != 0;) {
          file.wait(PolledFile::Direction::read);
        }
      });
    }
    await_waiting_tasks(16);
    set_procs(1);
    EXPECT_EQ(scheduler_stats().procs, 1U);
    for (const int descriptor : descriptors) eventfd_write(descriptor, 1);
    group.wait();
  });
}

TEST(Procs, FollowAChangeInWhatTheMachineAllows) {
  const Scheduler scheduler;
  const unsigned before = scheduler.stats().procs;
  cpu_set_t all;
  sched_getaffinity(0, sizeof all, &all);
  detail::confine_thread(getpid(), 1);
  EXPECT_TRUE(eventually([&] { return scheduler.stats().procs == 1; }));
  sched_setaffinity(0, sizeof all, &all);
  EXPECT_TRUE(eventually([&] { return scheduler.stats().procs == before; }));
}

TEST(Priorities, HigherOneMakesALowerOneYieldAtItsCheckpoint) {
  run({.procs = 1, .time_slice = 1h}, [] {
    std::atomic<bool> high_ran = false;
    TaskGroup group;
    group.go({.priority = Priority::high}, [&] { high_ran = true; });
    checkpoint();
    EXPECT_TRUE(high_ran);
  });
}

TEST(Priorities, NoneStarves) {
  run({.procs = 1}, [] {
    std::atomic<int> lower_ones_done = 0;
    TaskGroup group;
    for (const Priority priority : {Priority::low, Priority::normal}) {
      group.go({.priority = priority}, [&] {
        for (int turn = 0; turn < 5; ++turn) sleep_for(1us);
        ++lower_ones_done;
      });
    }
    for (int task = 0; task < 4; ++task) {
      group.go({.priority = Priority::high}, [&] {
        while (lower_ones_done < 2) yield();
      });
    }
    group.wait();
  });
}

TEST(Adaptation, FollowsTheLoadAndStarvesNoTaskThatComputes) {
  Scheduler scheduler({.procs = 1, .time_slice = 1ms, .adapt = {.grow_slice = true}});
  scheduler.run([] {
    std::atomic<bool> done = false;
    std::array<std::atomic<long>, 4> progress{};
    TaskGroup group;
    for (std::atomic<long>& steps : progress) {
      group.go([&] {
        for (; !done; ++steps) checkpoint();
      });
    }
    EXPECT_TRUE(eventually([] { return scheduler_stats().adapted.io_first; }));
    EXPECT_TRUE(eventually([] { return scheduler_stats().time_slice == 4ms; }));
    for (std::atomic<long>& steps : progress) {
      for (const long before = steps; steps == before;) yield();
    }
    done = true;
  });
  EXPECT_TRUE(eventually([&] {
    const SchedulerStats stats = scheduler.stats();
    return !stats.adapted.io_first && stats.time_slice == 1ms;
  }));
}

}  // namespace
}  // namespace weft::testing
