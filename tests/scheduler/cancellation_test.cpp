#include <memory>
#include <optional>
#include <stdexcept>

#include "scheduler/fixture.hpp"

namespace weft::testing {
namespace {

WEFT_SUITE_AT_ANY_PROCS(Cancellation);

template <class F>
std::optional<Cancelled::Reason> how_cancelled(F function) {
  try {
    function();
  } catch (const Cancelled& cancelled) {
    return cancelled.reason();
  }
  return std::nullopt;
}

TEST_P(Cancellation, DeadlineEndsSleepsAndChannelWaitsOnlyInItsScope) {
  in_task([] {
    Channel<int> channel;
    {
      const Deadline deadline(1ms);
      const Deadline cannot_extend(1h);
      EXPECT_EQ(how_cancelled([] { sleep_for(1h); }), Cancelled::Reason::deadline);
      EXPECT_EQ(how_cancelled([&] { channel.receive(); }), Cancelled::Reason::deadline);
      EXPECT_EQ(how_cancelled([&] { channel.send(1); }), Cancelled::Reason::deadline);
      EXPECT_TRUE(this_task::cancelled());
    }
    EXPECT_NO_THROW(sleep_for(1ms));
    EXPECT_FALSE(channel.try_receive());
  });
}

TEST_P(Cancellation, FirstExceptionCancelsTheRestAndTheirChildren) {
  in_task([] {
    std::optional<Cancelled::Reason> grandchild;
    TaskGroup group;
    group.go([&] {
      TaskGroup inner;
      inner.go([&] { grandchild = how_cancelled([] { sleep_for(1h); }); });
      const std::unique_ptr<Channel<int>> never_ready = std::make_unique<Channel<int>>();
      never_ready->receive();
    });
    group.go([] { throw std::out_of_range("first"); });
    EXPECT_THROW(group.wait(), std::out_of_range);
    EXPECT_EQ(grandchild, Cancelled::Reason::requested);

    group.go([] { sleep_for(1ms); });
    EXPECT_NO_THROW(group.wait());
  });
}

TEST_P(Cancellation, ChildrenInheritTheDeadlineAndDetachedTasksDoNot) {
  in_task([] {
    Channel<TimePoint> deadlines(2);
    const TimePoint when = after(1h);
    const Deadline deadline(when);
    TaskGroup group;
    group.go([&] { deadlines.send(this_task::deadline()); });
    EXPECT_EQ(deadlines.receive(), when);
    go([&] { deadlines.send(this_task::deadline()); });
    EXPECT_EQ(deadlines.receive(), never);
  });
}

TEST_P(Cancellation, WaitReportsChildrenCutShortUnlessAskedFor) {
  in_task([] {
    TaskGroup group;
    group.go([] { sleep_for(1h); });
    group.cancel();
    EXPECT_NO_THROW(group.wait());

    group.go([] { sleep_for(1h); });
    const Deadline deadline(1ms);
    EXPECT_EQ(how_cancelled([&] { group.wait(); }), Cancelled::Reason::deadline);
  });
}

TEST_P(Cancellation, UnwindingCancelsAGroupAndNoWaitThrows) {
  struct SleepsWhenDestroyed {
    ~SleepsWhenDestroyed() { sleep_for(1ms); }
  };
  in_task([] {
    const auto fail = [] {
      TaskGroup group;
      group.go([] { sleep_for(1h); });
      const Deadline deadline(0ms);
      const SleepsWhenDestroyed sleeper;
      throw std::out_of_range("unwind");
    };
    EXPECT_THROW(fail(), std::out_of_range);
  });
}

TEST_P(Cancellation, ShieldLetsWorkFinishEvenAtTheSchedulersEnd) {
  bool finished = false;
  in_task([&] {
    go([&] {
      EXPECT_EQ(how_cancelled([] { sleep_for(1h); }), Cancelled::Reason::requested);
      const Shield shield;
      sleep_for(1ms);
      TaskGroup group;
      group.go([] { sleep_for(1ms); });
      group.wait();
      const Deadline own(1ms);
      finished = how_cancelled([] { sleep_for(1h); }) == Cancelled::Reason::deadline;
    });
  });
  EXPECT_TRUE(finished);
}

TEST_P(Cancellation, GroupMayOutliveTheTaskThatMadeIt) {
  in_task([] {
    for (int i = 0; i < 2000; ++i) {
      Channel<std::unique_ptr<TaskGroup>> made(1);
      go([&] { made.send(std::make_unique<TaskGroup>()); });
      bool ran = false;
      (*made.receive())->go([&] { ran = true; });
      ASSERT_TRUE(ran);
    }
  });
}

TEST_P(Cancellation, ExceptionThatNobodyWaitedForIsLogged) {
  std::vector<std::string> errors;
  in_task([] { TaskGroup().go([] { throw std::runtime_error("lost parcel"); }); },
          {.log = errors_into(errors)});
  EXPECT_THAT(errors, ::testing::ElementsAre(::testing::HasSubstr("lost parcel")));
}

void nest(int depth, std::atomic<int>& cancelled) {
  TaskGroup empty;
  TaskGroup below;
  if (depth > 1) below.go([depth, &cancelled] { nest(depth - 1, cancelled); });
  EXPECT_THROW(sleep_for(1h), Cancelled);
  ++cancelled;
}

TEST(DeepTree, IsCancelledWithoutRecursion) {
  const int depth = sanitized || emulated() ? 1000 : 10'000;
  std::atomic<int> cancelled = 0;
  run({.procs = 2, .stack_size = 64 * 1024}, [&] {
    TaskGroup root;
    root.go([&] { nest(depth, cancelled); });
    await_waiting_tasks(depth);
    root.cancel();
  });
  EXPECT_EQ(cancelled, depth);
}

TEST(RetryLoop, EndsWhenItsTaskIsCancelled) {
  const auto retry_for_ever = [] {
    const Deadline deadline(1ms);
    for (;;) {
      try {
        sleep_for(1h);
      } catch (const std::exception&) {
      }
    }
  };
  EXPECT_THROW(run(retry_for_ever), Cancelled);
}

}  // namespace
}  // namespace weft::testing
