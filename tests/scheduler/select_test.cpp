#include <memory>
#include <shared_mutex>
#include <thread>

#include "scheduler/fixture.hpp"

namespace weft::testing {
namespace {

WEFT_SUITE_AT_ANY_PROCS(Select);

TEST_P(Select, CarriesOutExactlyOneCaseAndLeavesTheOthersValue) {
  in_task([] {
    Channel<std::unique_ptr<int>> unread;
    Channel<int> numbers;
    auto value = std::make_unique<int>(1);
    const auto sender = spawn([&] {
      await_waiting_tasks(1);
      numbers.send(7);
    });
    EXPECT_EQ(select(on_send(unread, std::move(value), [] { return -1; }),
                     on_receive(numbers, [](std::optional<int> number) { return *number; })),
              7);
    EXPECT_TRUE(value);  // NOLINT(bugprone-use-after-move): that it was not moved is the point.
    EXPECT_FALSE(unread.try_receive());
  });
}

TEST_P(Select, TimeoutLosesToAnyReadyCaseAndNoReadyCaseStarves) {
  in_task([] {
    Channel<int> closed;
    closed.close();
    Channel<int> roomy(1000);
    std::array<int, 3> chosen{};
    for (int round = 0; round < 1000; ++round) {
      select(on_timeout(0s, [&] { ++chosen[0]; }), on_receive(closed, [&](auto) { ++chosen[1]; }),
             on_send(roomy, round, [&] { ++chosen[2]; }));
    }
    EXPECT_EQ(chosen[0], 0);
    EXPECT_GT(std::min(chosen[1], chosen[2]), 0);

    Channel<int> quiet;
    EXPECT_EQ(
        select(on_timeout(1h, [] { return 0; }), on_timeout(1ms, [] { return 1; }),
               on_send(quiet, 1, [] { return 2; }), on_receive(quiet, [](auto) { return 3; })),
        1);
  });
}

TEST_P(Select, ThrowsForAClosedChannelAndForCancellation) {
  in_task([] {
    Channel<int> channel;
    {
      const Deadline deadline(1ms);
      EXPECT_THROW(select(on_send(channel, 1, [] {})), Cancelled);
    }
    auto sender = spawn([&] { select(on_send(channel, 1, [] {})); });
    await_waiting_tasks(1);
    channel.close();
    EXPECT_THROW(sender.join(), ChannelClosed);
  });
}

TEST_P(Select, TwoThatCrossMeetEveryTime) {
  in_task([] {
    Channel<int> left;
    Channel<int> right;
    const auto trade = [](Channel<int>& out, Channel<int>& in) {
      int balance = 0;
      for (int round = 0; round < 5000; ++round) {
        balance += select(on_send(out, 1, [] { return -1; }),
                          on_receive(in, [](auto one) { return *one; }));
      }
      return balance;
    };
    auto other = spawn([&] { return trade(left, right); });
    const int balance = trade(right, left);
    EXPECT_EQ(balance + other.join(), 0);
  });
}

WEFT_SUITE_AT_ANY_PROCS(Timers);

TEST_P(Timers, ResetMovesAWaitThatHasBegunAndEachExpiryCountsOnce) {
  in_task([] {
    Timer timer(1h);
    auto waiter = spawn([&] { timer.wait(); });
    await_waiting_tasks(1);
    timer.reset(0s);
    waiter.join();
    const auto has_expired = [&] {
      return select(on_expiry(timer, [] { return true; }), on_timeout(0s, [] { return false; }));
    };
    EXPECT_FALSE(has_expired());
    timer.reset(0s);
    timer.stop();
    EXPECT_FALSE(has_expired());
  });
}

TEST_P(Timers, TickerKeepsItsPeriodAndDropsMissedTicks) {
  in_task([] {
    const TimePoint start = Clock::now();
    Ticker ticker(2ms);
    sleep_for(20ms);
    for (int tick = 0; tick < 4; ++tick) ticker.wait();
    EXPECT_GE(Clock::now() - start, 26ms);
    EXPECT_THROW(Ticker(0s), std::invalid_argument);
  });
}

WEFT_SUITE_AT_ANY_PROCS(Handles);

TEST_P(Handles, JoinGivesTheValueOrTheExceptionOnce) {
  in_task([] {
    TaskHandle<std::unique_ptr<int>> first = spawn([] { return std::make_unique<int>(4); });
    auto moved = std::move(first);
    EXPECT_EQ(*moved.join(), 4);
    EXPECT_THROW(moved.join(), std::logic_error);
    EXPECT_THROW(spawn([] { throw std::domain_error("no"); }).join(), std::domain_error);

    auto sleeper = spawn([] { sleep_for(1h); });
    sleeper.cancel();
    EXPECT_THROW(sleeper.join(), Cancelled);
  });
}

WEFT_SUITE_AT_ANY_PROCS(MoreLocks);

TEST_P(MoreLocks, ReadersShareAndAWaitingWriterIsNotOvertaken) {
  in_task([] {
    SharedMutex mutex;
    std::shared_lock first(mutex);
    EXPECT_TRUE(std::shared_lock(mutex, std::try_to_lock));
    EXPECT_FALSE(mutex.try_lock());
    bool written = false;
    TaskGroup group;
    group.go([&] {
      const std::scoped_lock lock(mutex);
      written = true;
    });
    ASSERT_TRUE(eventually([&] { return !std::shared_lock(mutex, std::try_to_lock); }));
    group.go([&] {
      const std::shared_lock lock(mutex);
      EXPECT_TRUE(written);
    });
    first.unlock();
  });
}

TEST_P(MoreLocks, ConditionVariableWakesTasksAndThreadsAndRelocksBeforeItThrows) {
  in_task([] {
    Mutex mutex;
    ConditionVariable changed;
    int turn = 0;
    const auto take_turns = [&](int parity) {
      for (int round = 0; round < 200; ++round) {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return turn % 2 == parity; });
        ++turn;
        changed.notify_one();
      }
    };
    std::thread thread(take_turns, 1);
    take_turns(0);
    blocking([&] { thread.join(); });
    EXPECT_EQ(turn, 400);

    std::unique_lock lock(mutex);
    EXPECT_FALSE(changed.wait_for(lock, 1ms, [] { return false; }));
    const Deadline deadline(1ms);
    EXPECT_THROW(changed.wait(lock), Cancelled);
    EXPECT_FALSE(mutex.try_lock());
  });
}

TEST_P(Timers, LoopOnATickerThatIsAlwaysDueCanBeCancelled) {
  in_task([] {
    auto looper = spawn([] {
      for (Ticker ticker(1ns);;) ticker.wait();
    });
    looper.cancel();
    EXPECT_THROW(looper.join(), Cancelled);
  });
}

TEST_P(MoreLocks, ChannelMayBeDestroyedOnceClosedEvenIfAWaiterWasJustCancelled) {
  in_task([] {
    auto channel = std::make_unique<Channel<int>>();
    auto receiver = spawn([waited_on = channel.get()] { waited_on->receive(); });
    await_waiting_tasks(1);
    receiver.cancel();
    channel->close();
    channel.reset();
    EXPECT_THROW(receiver.join(), Cancelled);
  });
}

TEST(Handle, ThatOutlivesItsSchedulerStillLogsItsFailure) {
  std::vector<std::string> errors;
  run({.log = errors_into(errors)}, [] {
    return spawn([] { throw std::runtime_error("unheard"); });
  }).cancel();
  EXPECT_THAT(errors, ::testing::ElementsAre(::testing::EndsWith("unheard")));
}

}  // namespace
}  // namespace weft::testing
