#include "fixture.hpp"

namespace weft::testing {
namespace {

/// Blocks its thread until it is interrupted.
struct StuckCall {
  int work() {
    started = true;
    block_until(interrupted);
    return 7;
  }
  int operator()() {
    return blocking([this] { return work(); }, [this] { set(interrupted); });
  }
  void await_start() const {
    ASSERT_TRUE(eventually([this] { return started.load(); }));
  }

  std::atomic<bool> started = false;
  std::atomic<bool> interrupted = false;
};

WEFT_SUITE_AT_ANY_PROCS(Interrupts);

TEST_P(Interrupts, ACancellationInterruptsTheCallAndItsResultIsKept) {
  in_task([] {
    StuckCall call;
    auto task = spawn([&] { return call(); });
    call.await_start();
    task.cancel();
    EXPECT_EQ(task.join(), 7);
  });
}

TEST_P(Interrupts, AFailureAfterTheDeadlineBecomesCancelled) {
  in_task([] {
    StuckCall call;
    const Deadline deadline(20ms);
    EXPECT_THROW(blocking([&] { throw std::runtime_error(std::to_string(call.work())); },
                          [&] { set(call.interrupted); }),
                 Cancelled);
  });
}

TEST_P(Interrupts, NothingIsInterruptedUnlessACallIsUnderWayAndUnshielded) {
  in_task([] {
    const auto interrupt = [] { ADD_FAILURE() << "interrupted"; };
    EXPECT_EQ(blocking([] { return 1; }, interrupt), 1);
    EXPECT_THROW(blocking([] { throw std::range_error("own"); }, interrupt), std::range_error);
    const Deadline deadline(0s);
    EXPECT_THROW(blocking([] { ADD_FAILURE() << "started"; }, interrupt), Cancelled);
    const Shield shield;
    EXPECT_EQ(blocking([] { return 2; }, interrupt), 2);
  });
}

TEST_P(Interrupts, TheCallReturnsOnlyAfterItsInterrupt) {
  in_task([] {
    StuckCall call;
    bool interrupt_ended = false;
    auto task = spawn([&] {
      blocking([&] { call.work(); },
               [&] {
                 set(call.interrupted);
                 sleep_for(5ms);
                 interrupt_ended = true;
               });
      return interrupt_ended;
    });
    call.await_start();
    task.cancel();
    EXPECT_TRUE(task.join());
  });
}

TEST(Interrupt, OneThatFailsIsLoggedAndTriedAgain) {
  std::vector<std::string> errors;
  run({.log = errors_into(errors)}, [] {
    StuckCall call;
    bool is_first = true;
    auto task = spawn([&] {
      blocking([&] { call.work(); },
               [&] {
                 if (std::exchange(is_first, false)) throw std::runtime_error("too early");
                 set(call.interrupted);
               });
    });
    call.await_start();
    task.cancel();
    task.join();
  });
  EXPECT_THAT(errors, ::testing::ElementsAre(::testing::HasSubstr("too early")));
}

}  // namespace
}  // namespace weft::testing
