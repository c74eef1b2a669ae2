// Whatever one task does, the others get their turn. A test that fails here hangs.
#include <sys/socket.h>

#include <array>
#include <mutex>
#include <thread>

#include "scheduler/fixture.hpp"
#include "weft/scheduler/polled_file.hpp"
#include "weft/scheduler/standby.hpp"

namespace weft::testing {
namespace {

WEFT_SUITE_AT_ANY_PROCS(Fairness);

struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    polled = PolledFile(ends[0], PolledFile::Placement::here);
    other = ends[1];
  }
  ~SocketPair() { close(other); }

  void send() const { EXPECT_EQ(write(other, "x", 1), 1); }
  void receive() {
    for (char byte = 0; read(polled.descriptor(), &byte, 1) != 1;) {
      polled.wait(PolledFile::Direction::read);
    }
  }

  PolledFile polled;
  int other;
};

// Ends once a timer, a socket and a task from another thread have each been served.
void expect_everything_served(TaskGroup& group, SocketPair& sockets) {
  sleep_for(1ms);
  Channel<int> from_global(1);
  std::thread outsider([&] {
    group.go([&] { from_global.send(1); });
    sleep_for(1ms);
    sockets.send();
  });
  sockets.receive();
  EXPECT_EQ(from_global.receive(), 1);
  outsider.join();
}

TEST_P(Fairness, PingPongLeavesTurnsForTimersSocketsAndTheGlobalQueue) {
  in_task([] {
    Channel<int> ping;
    Channel<int> pong;
    SocketPair sockets;
    TaskGroup group;
    group.go([&] {
      for (;;) pong.send(*ping.receive());
    });
    group.go([&] {
      for (ping.send(0);;) ping.send(*pong.receive());
    });
    expect_everything_served(group, sockets);
    group.cancel();
  });
}

TEST_P(Fairness, FullRingOfYieldersLeavesTurnsToo) {
  in_task([] {
    SocketPair sockets;
    TaskGroup group;
    for (int i = 0; i < 600; ++i) {
      group.go([] {
        while (!this_task::cancelled()) yield();
      });
    }
    expect_everything_served(group, sockets);
    group.cancel();
  });
}

TEST_P(Fairness, TasksThatNeverReturnLoseTheirProcessors) {
  in_task([] {
    std::atomic<bool> done = false;
    SocketPair sockets;
    TaskGroup group;
    for (unsigned i = 0; i < GetParam(); ++i) group.go([&] { compute_until(done); });
    expect_everything_served(group, sockets);
    EXPECT_TRUE(eventually([] { return scheduler_stats().handoffs.time_slice > 0; }));
    done = true;
  });
}

TEST_P(Fairness, BlockedTasksLoseTheirProcessorsWhetherOrNotTheySaySo) {
  for (const Handoff handoff : {Handoff::eager, Handoff::lazy}) {
    in_task(
        [] {
          std::atomic<bool> done = false;
          SocketPair sockets;
          TaskGroup group;
          for (int i = 0; i < 10; ++i) {
            group.go([&] { block_until(done); });
            group.go([&] { blocking([&] { block_until(done); }); });
          }
          expect_everything_served(group, sockets);
          EXPECT_TRUE(eventually([] { return scheduler_stats().tasks.blocked == 20; }));
          const SchedulerStats stats = scheduler_stats();
          EXPECT_GE(stats.handoffs.declared, 1);
          EXPECT_GE(stats.handoffs.undeclared, 1);
          set(done);
        },
        {.handoff = handoff});
  }
}

TEST(BusyProcessor, TaskWokenByOneThatThenComputesRunsOnAnIdleProcessor) {
  run({.procs = 2, .time_slice = 1h}, [] {
    std::atomic<bool> done = false;
    Channel<int> wake(1);
    TaskGroup group;
    group.go([&] { done = wake.receive().has_value(); });
    await_waiting_tasks(1);
    wake.send(1);
    compute_until(done);
    EXPECT_EQ(scheduler_stats().handoffs.time_slice, 0);
  });
}

TEST(BusyProcessor, SocketOfABusyProcessorIsServedByAnIdleOne) {
  run({.procs = 2, .time_slice = 1h}, [] {
    std::atomic<bool> done = false;
    SocketPair sockets;
    TaskGroup group;
    group.go([&] {
      sockets.receive();
      done = true;
    });
    while (scheduler_stats().tasks.waiting == 0) {
    }
    sockets.send();
    compute_until(done);
    EXPECT_EQ(scheduler_stats().handoffs.time_slice, 0);
  });
}

TEST(BusyProcessor, CheckpointYieldsWithNoSecondThread) {
  run({.procs = 1, .max_threads = 1}, [] {
    std::atomic<bool> done = false;
    go([&] { done = true; });
    while (!done) checkpoint();
    EXPECT_EQ(scheduler_stats().threads_created, 1);
  });
}

TEST_P(Fairness, PinnedTaskThatWaitsWithAStdMutexLetsAllFinish) {
  in_task([] {
    std::mutex mutex;
    int count = 0;
    TaskGroup group;
    {
      const Pin pin;
      const std::scoped_lock lock(mutex);
      const pid_t thread = gettid();
      for (int i = 0; i < 50; ++i) {
        group.go([&] {
          const std::scoped_lock wanted(mutex);
          ++count;
        });
      }
      EXPECT_TRUE(eventually([] { return scheduler_stats().tasks.runnable == 0; }));
      yield();
      EXPECT_EQ(gettid(), thread);
    }
    group.wait();
    EXPECT_EQ(count, 50);
  });
}

TEST_P(Fairness, StandbyStartsWhenItsTaskWaitsOrBlocks) {
  in_task([] {
    Channel<int> started(1);
    {
      const Standby standby([&] { started.send(1); });
      EXPECT_EQ(started.receive(), 1);
    }
    std::atomic<bool> done = false;
    const Standby standby([&] { set(done); });
    block_until(done);
  });
}

TEST(Standby, StaysUnusedWhileItsTaskKeepsRunning) {
  run({.procs = 1, .time_slice = 1h}, [] {
    int started = 0;
    for (int i = 0; i < 1000; ++i) const Standby standby([&] { ++started; });
    const SchedulerStats stats = scheduler_stats();
    // Only a page fault that sleeps can take the processor away here.
    if (stats.handoffs.undeclared == 0) {
      EXPECT_EQ(started, 0);
    }
  });
}

TEST(PolledFile, ADuplicateCanBeWatchedAgainAndAgain) {
  run({.procs = 1}, [] {
    const SocketPair sockets;
    for (int round = 0; round < 3; ++round) {
      EXPECT_NO_THROW(PolledFile(dup(sockets.other), PolledFile::Placement::here));
    }
  });
}

}  // namespace
}  // namespace weft::testing
