// With its own thread-locals, a task is a thread to any code that it calls.
#include <dlfcn.h>
#include <netdb.h>
#include <sched.h>
#include <sys/wait.h>

#include <cstdio>
#include <regex>
#include <set>
#include <thread>

#include "scheduler/fixture.hpp"
#include "scheduler/programs/check.hpp"
#include "scheduler/programs/library.hpp"

namespace weft::testing {
namespace {

WEFT_SUITE_AT_ANY_PROCS(OwnThreadLocals);

const Options own{.thread_locals = ThreadLocals::own};

/// Returns on another kernel thread.
void change_thread() {
  const pid_t before = gettid();
  for (TaskGroup occupants; gettid() == before; yield()) {
    occupants.go([] { blocking([] { std::this_thread::sleep_for(1ms); }); });
  }
}

// The compiler would otherwise take the first answer for the second.
pthread_t (*volatile own_handle)() = pthread_self;

TEST_P(OwnThreadLocals, HoldAcrossWaitsInALibraryBuiltWithoutWeft) {
  in_task(
      [] { in_tasks(300, [](int user) { EXPECT_TRUE(library_keeps_user(user, wait_a_little)); }); },
      own);
}

TEST_P(OwnThreadLocals, HoldInALibraryThatIsLoadedAfterTheTasksHaveStarted) {
  in_task(
      [] {
        decltype(&library_keeps_user) keeps_user = nullptr;
        Channel<int> loaded;
        TaskGroup group;
        for (int user = 1; user <= 50; ++user) {
          group.go([&, user] {
            loaded.receive();
            EXPECT_TRUE(keeps_user(user, wait_a_little));
          });
        }
        await_waiting_tasks(50);
        keeps_user = reinterpret_cast<decltype(keeps_user)>(
            dlsym(dlopen(LOADED_LIBRARY, RTLD_NOW), "library_keeps_user"));
        loaded.close();
      },
      own);
}

TEST_P(OwnThreadLocals, GiveEachTaskAnIdentityThatSurvivesAChangeOfThread) {
  std::mutex lock;
  std::set<pthread_t> in_use;
  in_task(
      [&] {
        in_tasks(20, [&](int) {
          const pthread_t self = own_handle();
          const auto under_lock = [&](auto step) {
            const std::scoped_lock held(lock);
            return step();
          };
          EXPECT_TRUE(under_lock([&] { return in_use.insert(self).second; }));
          change_thread();
          EXPECT_EQ(own_handle(), self);
          under_lock([&] { return in_use.erase(self); });
        });
      },
      own);
}

TEST(OwnThreadLocal, HoldAtTheThreadCapForTasksThatHadStarted) {
  run({.procs = 2, .max_threads = 4, .thread_locals = ThreadLocals::own}, [] {
    in_tasks(100, [](int user) {
      EXPECT_TRUE(library_keeps_user(user, [] {
        sleep_for(1ms);
        std::this_thread::sleep_for(5ms);
        yield();
      }));
    });
    EXPECT_GT(scheduler_stats().thread_limit_hits, 0);
  });
}

struct Witness {
  static inline std::atomic<int> alive = 0;
  Witness() { ++alive; }
  Witness(const Witness&) = delete;
  ~Witness() { --alive; }
};

void leave_witnesses(int count) {
  Channel<int> all_started;
  TaskGroup group;
  for (int task = 0; task < count; ++task) {
    group.go([&] {
      thread_local const Witness witness;
      all_started.receive();
    });
  }
  await_waiting_tasks(count);
  all_started.close();
}

TEST(OwnThreadLocal, AreDestroyedOnceIdleAndAtTheLatestWhenTheSchedulerStops) {
  run({.procs = 1, .thread_locals = ThreadLocals::own}, [] {
    leave_witnesses(200);
    EXPECT_EQ(Witness::alive, 200);
    EXPECT_TRUE(eventually([] { return Witness::alive <= 40; }));  // A cache and spares remain.
    EXPECT_GT(Witness::alive, 0);
  });
  EXPECT_EQ(Witness::alive, 0);
}

TEST(OwnThreadLocal, LeaveTheCLibraryWorking) {
  run(own, [] {
    change_thread();
    pthread_attr_t attributes;
    ASSERT_EQ(pthread_getattr_np(pthread_self(), &attributes), 0);
    void* low = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    const auto* frame = static_cast<char*>(__builtin_frame_address(0));
    EXPECT_TRUE(frame > low && frame < static_cast<char*>(low) + size);

    addrinfo* found = nullptr;
    ASSERT_EQ(getaddrinfo("localhost", "80", nullptr, &found), 0);
    freeaddrinfo(found);
    FILE* program = popen("exit 3", "r");
    EXPECT_EQ(WEXITSTATUS(pclose(program)), 3);
    EXPECT_EQ(pthread_kill(pthread_self(), 0), 0);
    std::thread([] {}).join();

    const Pin pin;
    cpu_set_t all;
    sched_getaffinity(0, sizeof all, &all);
    for (int cpu = 0; cpu < 4; ++cpu) {
      cpu_set_t one{};
      CPU_SET(cpu, &one);
      if (sched_setaffinity(0, sizeof one, &one) != 0) continue;
      EXPECT_EQ(sched_getcpu(), cpu);
    }
    sched_setaffinity(0, sizeof all, &all);
  });
}

TEST(OwnThreadLocal, ComeWithAThreadsStack) {
  run(own, [] {
    EXPECT_TRUE(std::regex_match(std::string(1000, 'a'), std::regex("(a|b)*")));
    EXPECT_EQ(library_uses_large_frame(), 3);
  });
}

TEST(LargeFrameDeathTest, OfALibraryHitsTheGuardOfASmallStack) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(run({.stack_size = 256 * 1024}, library_uses_large_frame), "stack overflow");
}

#ifdef __SANITIZE_THREAD__
TEST(RaceDeathTest, BetweenTwoTasksIsStillReported) {
  const auto race = [] {
    run({.procs = 2, .time_slice = 1h}, [] {
      volatile int unguarded = 0;
      std::atomic<int> arrived = 0;
      in_tasks(2, [&](int number) {
        // Relaxed, so that meeting orders nothing.
        arrived.fetch_add(1, std::memory_order_relaxed);
        while (arrived.load(std::memory_order_relaxed) < 2) continue;
        for (int round = 0; round < 100'000; ++round) unguarded = number;
      });
    });
    std::exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(race(), "ThreadSanitizer: data race");
}
#endif

#ifdef __SANITIZE_ADDRESS__
TEST(StackMisuseDeathTest, InATaskIsStillReported) {
  const auto overrun = [] {
    std::array<char, 8> small{};
    yield();
    char* volatile beyond = small.data() + small.size();
    *beyond = 1;
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(run(overrun), "AddressSanitizer: stack-buffer-overflow");
}
#endif

}  // namespace
}  // namespace weft::testing
