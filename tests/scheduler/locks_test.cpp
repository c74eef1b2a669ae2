// Every standard lock may be held across a wait. A test that fails here hangs.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>

#include <functional>
#include <shared_mutex>
#include <thread>

#include "core/worker.hpp"
#include "scheduler/fixture.hpp"
#include "scheduler/programs/check.hpp"
#include "scheduler/programs/library.hpp"
#include "system/thread.hpp"

namespace weft::testing {
namespace {

const Options few_threads{.procs = 2, .max_threads = 8, .log = [](Severity, std::string_view) {}};

unsigned held_locks() { return detail::Worker::current()->held_locks; }

// Many more tasks want the lock than there are threads.
void expect_exclusive(const std::function<void()>& lock, const std::function<void()>& unlock) {
  std::atomic<int> inside = 0;
  run(few_threads, [&] {
    in_tasks(40, [&](int) {
      lock();
      EXPECT_EQ(held_locks(), 1);
      EXPECT_EQ(++inside, 1);
      const pid_t thread = gettid();
      wait_a_little();
      EXPECT_EQ(gettid(), thread);
      --inside;
      unlock();
      EXPECT_EQ(held_locks(), 0);
    });
  });
}

template <class Lock>
void expect_exclusive() {
  Lock lock;
  expect_exclusive([&] { lock.lock(); }, [&] { lock.unlock(); });
}

TEST(StandardLocks, OfCppMayBeHeldAcrossAWait) {
  expect_exclusive<std::mutex>();
  expect_exclusive<std::recursive_mutex>();
  expect_exclusive<std::shared_mutex>();
}

TEST(StandardLocks, OfCMayBeHeldAcrossAWait) {
  expect_exclusive([] { flockfile(stdin); }, [] { funlockfile(stdin); });
  pthread_spinlock_t spin{};
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  expect_exclusive([&] { pthread_spin_lock(&spin); }, [&] { pthread_spin_unlock(&spin); });
  mtx_t plain;
  mtx_init(&plain, mtx_plain);
  expect_exclusive([&] { mtx_lock(&plain); }, [&] { mtx_unlock(&plain); });
}

TEST(StandardLocks, AreCountedInEveryFormAndOnlyWhenTaken) {
  run([] {
    const auto expect_counted = [](bool taken, auto unlock) {
      ASSERT_TRUE(taken);
      EXPECT_EQ(held_locks(), 1);
      unlock();
      EXPECT_EQ(held_locks(), 0);
    };
    const auto wall_time = std::chrono::system_clock::now() + 1h;
    std::timed_mutex mutex;
    const auto unlock = [&] { mutex.unlock(); };
    expect_counted(mutex.try_lock(), unlock);
    expect_counted(mutex.try_lock_until(wall_time), unlock);
    std::shared_timed_mutex shared;
    const auto unlock_writer = [&] { shared.unlock(); };
    const auto unlock_reader = [&] { shared.unlock_shared(); };
    expect_counted(shared.try_lock(), unlock_writer);
    expect_counted(shared.try_lock_until(wall_time), unlock_writer);
    expect_counted((shared.lock_shared(), true), unlock_reader);
    expect_counted(shared.try_lock_shared(), unlock_reader);
    expect_counted(shared.try_lock_shared_until(wall_time), unlock_reader);
    if (!thread_sanitizer) {  // g++ 12's does not know the forms that name a clock.
      expect_counted(mutex.try_lock_for(1h), unlock);
      expect_counted(shared.try_lock_for(1h), unlock_writer);
      expect_counted(shared.try_lock_shared_for(1h), unlock_reader);
    }

    const std::shared_lock reading(shared);
    EXPECT_FALSE(shared.try_lock());
    EXPECT_EQ(held_locks(), 1);
  });
}

TEST(StandardLocks, AreSeenInLinkedAndLoadedLibraries) {
  void* loaded = dlopen(LOADED_LIBRARY, RTLD_NOW);
  const auto loaded_locks =
      reinterpret_cast<decltype(&library_locks)>(dlsym(loaded, "library_locks"));
  const auto loaded_initialises =
      reinterpret_cast<decltype(&library_initialises)>(dlsym(loaded, "library_initialises"));
  run(few_threads, [&] {
    in_tasks(40, [&](int) {
      const auto wait_pinned = [] {
        EXPECT_EQ(held_locks(), 1);
        wait_a_little();
      };
      for (const auto initialises : {library_initialises, loaded_initialises}) {
        EXPECT_EQ(initialises(wait_pinned), 1);
      }
      for (const auto locks : {library_locks, loaded_locks}) locks(wait_pinned);
    });
  });
}

TEST(StandardLocks, AnInitialiserThatThrowsIsRunAgainAndLeavesNoPin) {
  run([] {
    int runs = 0;
    const auto initialise = [&runs] {
      EXPECT_EQ(held_locks(), 1);
      if (++runs % 2 == 1) throw std::runtime_error("not yet");
      return runs;
    };
    const auto value = [&] {
      static const int once = initialise();
      return once;
    };
    EXPECT_THROW(value(), std::runtime_error);
    EXPECT_EQ(value(), 2);
    EXPECT_EQ(value(), 2);
    if (!thread_sanitizer) {  // Its pthread_once hangs after an exception, in a thread too.
      std::once_flag flag;
      EXPECT_THROW(std::call_once(flag, initialise), std::runtime_error);
      std::call_once(flag, initialise);
      EXPECT_EQ(runs, 4);
    }
    EXPECT_EQ(held_locks(), 0);
  });
}

TEST(StandardLocks, AnInitialiserMaySpawnAndJoinWhileAllOthersWaitForIt) {
  std::once_flag flag;
  int value = 0;
  run(few_threads, [&] {
    in_tasks(100, [&](int) {
      std::call_once(flag, [&] {
        // The others take all the threads that they may before this has waited even once.
        while (scheduler_stats().thread_limit_hits == 0) continue;
        value = spawn([] { return sleep_for(50ms), 7; }).join();
      });
      EXPECT_EQ(value, 7);
    });
  });
}

TEST(StandardLocks, AWaitUnderOneIsLoggedOnceByName) {
  std::atomic<int> lines = 0;
  const auto count = [&](Severity, std::string_view line) {
    if (line.starts_with("\"holder\" waits while") && line.find("weft::Mutex") != line.npos)
      ++lines;
  };
  run({.log = count}, [&] {
    this_task::set_name("holder");
    std::mutex mutex;
    const std::scoped_lock lock(mutex);
    EXPECT_TRUE(eventually([&] { return lines > 0; }));
    for (int wait = 0; wait < 20; ++wait) sleep_for(2ms);
  });
  EXPECT_EQ(lines, 1);
}

TEST(StandardLocks, AWaitForABusyOneIsNotBlocking) {
  std::mutex mutex;
  std::unique_lock held(mutex);
  // Such a wait is short while it is within half a slice.
  Scheduler scheduler({.procs = 1, .time_slice = 1h});
  std::atomic<pid_t> thread = 0;
  scheduler.go([&] {
    thread = gettid();
    const std::scoped_lock wanted(mutex);
  });
  ASSERT_TRUE(eventually(
      [&] { return thread != 0 && detail::thread_state(thread) == detail::ThreadState::asleep; }));
  const SchedulerStats before = scheduler.stats();
  scheduler.go([] {});  // While it is queued, the monitor's looks show in the stats.
  EXPECT_TRUE(eventually([&] {
    const SchedulerStats now = scheduler.stats();
    return now.runnable_task_seconds > before.runnable_task_seconds + 0.05 || now.tasks.blocked > 0;
  }));
  EXPECT_EQ(scheduler.stats().handoffs.undeclared, before.handoffs.undeclared);
  held.unlock();
}

TEST(StandardLocks, ARobustOneIsFreedWhenItsProcessDies) {
  if (emulated()) GTEST_SKIP();  // qemu has no robust lists.
  auto* mutex = static_cast<pthread_mutex_t*>(mmap(
      nullptr, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(mutex, &attributes);
  const pid_t child = fork();
  if (child == 0) run([mutex] { std::_Exit(pthread_mutex_lock(mutex)); });
  waitpid(child, nullptr, 0);
  EXPECT_EQ(pthread_mutex_trylock(mutex), EOWNERDEAD);
  pthread_mutex_consistent(mutex);
  pthread_mutex_unlock(mutex);
  munmap(mutex, sizeof *mutex);
}

}  // namespace
}  // namespace weft::testing
