#include "fixture.hpp"

namespace weft::testing {
namespace {

/// Items are numbered from 1 as they are opened.
struct Numbers {
  Pool<int>::Options options(std::size_t size) {
    return {.size = size, .open = [this] { return ++opened; }, .close = [this](int) { ++closed; }};
  }

  std::atomic<int> opened = 0;
  std::atomic<int> closed = 0;
};

WEFT_SUITE_AT_ANY_PROCS(Pools);

TEST_P(Pools, LendEachItemToOneTaskAtATimeAndNeverOpenTooMany) {
  Numbers numbers;
  in_task([&] {
    Pool<int> pool(numbers.options(3));
    std::array<int, 4> uses{};
    TaskGroup group;
    for (int task = 0; task < 100; ++task) {
      group.go([&] {
        const auto item = pool.take();
        const int before = uses.at(*item);
        yield();
        uses.at(*item) = before + 1;
      });
    }
    group.wait();
    EXPECT_EQ(uses[1] + uses[2] + uses[3], 100);
  });
  EXPECT_LE(numbers.opened, 3);
  EXPECT_EQ(numbers.closed, numbers.opened);
}

TEST_P(Pools, AWaitEndsAtTheDeadlineAndCostsNoItem) {
  in_task([] {
    Numbers numbers;
    Pool<int> pool(numbers.options(1));
    auto held = pool.take();
    {
      const Deadline deadline(1ms);
      EXPECT_THROW(static_cast<void>(pool.take()), Cancelled);
      held.release();
      EXPECT_THROW(static_cast<void>(pool.take()), Cancelled);
    }
    EXPECT_THROW(*held, std::logic_error);
    EXPECT_EQ(*pool.take(), 1);
  });
}

TEST(Pool, AnItemThatAnExceptionOrItsUserGaveUpIsReplaced) {
  Numbers numbers;
  Pool<int> pool(numbers.options(1));
  const auto fail_midway = [&] {
    const auto item = pool.take();
    throw Cancelled();
  };
  EXPECT_THROW(fail_midway(), Cancelled);
  pool.take().discard();
  EXPECT_EQ(numbers.closed, 2);
  EXPECT_EQ(*pool.take(), 3);
}

TEST(Pool, AnItemThatFailsItsCheckOrIsTooOldIsReplaced) {
  Numbers numbers;
  Pool<int>::Options options = numbers.options(1);
  options.check = [](int item) { return item != 1; };
  Pool<int> checked(options);
  for (const int expected : {1, 2, 2}) EXPECT_EQ(*checked.take(), expected);
  options.max_age = 0s;
  Pool<int> ageing(options);
  for (const int expected : {3, 4}) EXPECT_EQ(*ageing.take(), expected);
  EXPECT_EQ(numbers.closed, 2);
}

TEST(Pool, AFailedOpenLeavesItsPlaceFree) {
  bool is_down = true;
  Pool<std::atomic<int>> pool({.size = 1, .open = [&]() -> std::atomic<int> {
                                 if (std::exchange(is_down, false))
                                   throw std::runtime_error("down");
                                 return 7;
                               }});
  EXPECT_THROW(static_cast<void>(pool.take()), std::runtime_error);
  EXPECT_EQ(pool.take()->load(), 7);
  EXPECT_THROW(Pool<int>(Numbers().options(0)), std::invalid_argument);
}

}  // namespace
}  // namespace weft::testing
