#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "scheduler/fixture.hpp"

namespace weft::testing {
namespace {

WEFT_SUITE_AT_ANY_PROCS(Channels);
WEFT_SUITE_AT_ANY_PROCS(Locks);

TEST_P(Channels, DeliverEachValueOnceAndEachSendersInOrder) {
  for (const std::size_t capacity : {0, 1, 7}) {
    in_task([capacity] {
      constexpr int senders = 5;
      constexpr int each = 2000;
      Channel<std::pair<int, int>> channel(capacity);
      std::atomic<long> sum = 0;
      TaskGroup receiving;
      for (int i = 0; i < 3; ++i) {
        receiving.go([&] {
          std::vector<int> last(senders);
          while (const auto message = channel.receive()) {
            EXPECT_GT(message->second, std::exchange(last[message->first], message->second));
            sum += message->second;
          }
        });
      }
      TaskGroup sending;
      for (int sender = 0; sender < senders; ++sender) {
        sending.go([&, sender] {
          for (int i = 1; i <= each; ++i) channel.send({sender, i});
        });
      }
      sending.wait();
      channel.close();
      receiving.wait();
      EXPECT_EQ(sum, long{senders} * each * (each + 1) / 2);
    });
  }
}

TEST_P(Channels, CloseRefusesSendersAndKeepsWhatIsBuffered) {
  in_task([] {
    Channel<int> channel(1);
    channel.send(1);
    TaskGroup group;
    group.go([&] { EXPECT_THROW(channel.send(2), ChannelClosed); });
    await_waiting_tasks(1);
    channel.close();
    EXPECT_THROW(channel.send(3), ChannelClosed);
    EXPECT_EQ(channel.receive(), 1);
    EXPECT_EQ(channel.receive(), std::nullopt);
  });
}

TEST(Channel, FailedTrySendLeavesTheValue) {
  Channel<std::unique_ptr<int>> channel(1);
  EXPECT_FALSE(channel.try_receive());
  EXPECT_TRUE(channel.try_send(std::make_unique<int>(1)));
  auto second = std::make_unique<int>(2);
  EXPECT_FALSE(channel.try_send(std::move(second)));
  EXPECT_TRUE(second);  // NOLINT(bugprone-use-after-move): that is the promise under test.
  EXPECT_EQ(**channel.try_receive(), 1);
}

struct Fragile {
  explicit Fragile(bool will_break) : breaks(will_break) {}
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it is meant to throw.
  Fragile(Fragile&& other) : breaks(other.breaks) {
    if (breaks) throw std::runtime_error("broke");
  }
  bool breaks;
};

TEST_P(Channels, ThrowingMoveLeavesTheReceiverWaiting) {
  in_task([] {
    Channel<Fragile> channel;
    TaskGroup group;
    group.go([&] { EXPECT_TRUE(channel.receive()); });
    await_waiting_tasks(1);
    EXPECT_THROW(channel.send(Fragile(true)), std::runtime_error);
    channel.send(Fragile(false));
  });
}

TEST_P(Channels, WokenWaiterMayDestroyWhatWokeIt) {
  in_task([] {
    for (int i = 0; i < 3000; ++i) {
      auto channel = std::make_unique<Channel<int>>(i % 2);
      go([raw = channel.get(), i] { i % 3 ? raw->send(1) : raw->close(); });
      EXPECT_EQ(channel->receive().has_value(), i % 3 != 0);
      channel.reset();

      auto mutex = std::make_unique<Mutex>();
      mutex->lock();
      go([raw = mutex.get()] { raw->unlock(); });
      mutex->lock();
      mutex.reset();

      auto group = std::make_unique<TaskGroup>();
      group->go([] {});
      group.reset();
    }
  });
}

TEST_P(Channels, TimedOutWaitsLoseNoValue) {
  in_task([] {
    constexpr int count = 3000;
    Channel<int> channel;
    const auto persist = [](auto attempt) {
      for (int tries = 1;; ++tries) {
        try {
          const Deadline deadline(tries * 2us);
          return attempt();
        } catch (const Cancelled&) {
          yield();
        }
      }
    };
    TaskGroup group;
    group.go([&] {
      for (int i = 0; i < count; ++i) persist([&] { channel.send(i); });
    });
    for (int i = 0; i < count; ++i) EXPECT_EQ(persist([&] { return channel.receive(); }), i);
  });
}

TEST_P(Locks, MutexExcludesTasksAndThreadsAcrossWaits) {
  in_task([] {
    Mutex mutex;
    int count = 0;
    const auto add = [&] {
      for (int i = 0; i < 300; ++i) {
        const std::scoped_lock lock(mutex);
        const int before = count;
        if (i % 4 == 0) yield();
        count = before + 1;
      }
    };
    std::thread plain(add);
    TaskGroup group;
    for (int i = 0; i < 9; ++i) group.go(add);
    group.wait();
    blocking([&] { plain.join(); });
    EXPECT_EQ(count, 3000);
  });
}

TEST_P(Locks, MutexStarvesNoWaiterAndCountsContention) {
  in_task([] {
    Mutex mutex;
    bool got_it = false;
    std::unique_lock lock(mutex);
    TaskGroup group;
    group.go([&] {
      const std::scoped_lock waiter(mutex);
      got_it = true;
    });
    await_waiting_tasks(1);
    EXPECT_EQ(mutex.contentions(), 1);
    while (!got_it) {  // It waits only while it holds the lock, so the other never finds it free.
      sleep_for(100us);
      lock.unlock();
      lock.lock();
    }
  });
}

TEST_P(Locks, TakingOneIgnoresCancellation) {
  in_task([] {
    Mutex mutex;
    std::unique_lock lock(mutex);
    bool got_it = false;
    TaskGroup group;
    group.go([&] {
      const std::scoped_lock waiter(mutex);
      got_it = true;
    });
    await_waiting_tasks(1);
    group.cancel();
    lock.unlock();
    group.wait();
    EXPECT_TRUE(got_it);
  });
}

TEST_P(Locks, SemaphoreBoundsItsHolders) {
  in_task([] {
    Semaphore permits(3);
    std::atomic<int> holders = 0;
    TaskGroup group;
    for (int i = 0; i < 50; ++i) {
      group.go([&] {
        const std::scoped_lock permit(permits);
        EXPECT_LE(++holders, 3);
        sleep_for(100us);
        --holders;
      });
    }
    group.wait();
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(permits.try_acquire());
    EXPECT_FALSE(permits.try_acquire_for(1ms));
  });
}

}  // namespace
}  // namespace weft::testing
