#include "weft/net/memory.hpp"

#include <gtest/gtest.h>

#include <deque>

namespace weft::net {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

TEST(MemoryBudget, SmallBuffersHaveAReserveThatTheStartOfALargeOneCannotUse) {
  MemoryBudget budget(mebibyte);
  Charge large(budget);
  ASSERT_TRUE(large.try_resize(mebibyte));
  Charge other(budget);
  EXPECT_FALSE(other.try_resize(10'000, mebibyte));
  EXPECT_TRUE(other.try_resize(10'000));
  EXPECT_FALSE(other.try_resize(Charge::small + 1));
  large.clear();
  EXPECT_TRUE(other.try_resize(mebibyte));
}

TEST(MemoryBudget, ARouteThatHasFilledItLeavesHalfOfTheReserveToTheOthers) {
  MemoryBudget budget(64 * mebibyte);
  RouteShare greedy;
  std::deque<Charge> buffers;
  while (buffers.emplace_back(budget, &greedy).try_resize(mebibyte)) {
  }
  EXPECT_EQ(buffers.size() - 1, 64U + 4U);
  RouteShare other;
  EXPECT_TRUE(Charge(budget, &other).try_resize(2 * mebibyte));
  EXPECT_FALSE(Charge(budget).try_resize(mebibyte));
  buffers.clear();
  EXPECT_EQ(greedy.reserved_bytes, 0);
}

TEST(MemoryBudget, WhileItIsTightABufferThatHasBegunCanFinish) {
  MemoryBudget budget(8 * mebibyte);
  Charge declared_only(budget);
  ASSERT_TRUE(declared_only.try_grow(10'000, 8 * mebibyte));
  Charge large(budget);
  ASSERT_TRUE(large.try_resize(5 * mebibyte));
  Charge first(budget);
  Charge second(budget);
  EXPECT_TRUE(first.try_grow(10'000, 2 * mebibyte));
  EXPECT_FALSE(second.try_grow(10'000, 2 * mebibyte));
  large.resize(8 * mebibyte);
  EXPECT_TRUE(first.try_grow(2 * mebibyte, 2 * mebibyte));
}

TEST(MemoryBudget, AChargeEndsWithWhoeverHasItLast) {
  MemoryBudget budget(mebibyte);
  {
    Charge last;
    {
      Charge first(budget);
      first.resize(2 * mebibyte);
      last = std::move(first);
    }
    EXPECT_TRUE(budget.overdrawn());
    last.resize(mebibyte * 3 / 4);
    EXPECT_FALSE(budget.overdrawn());
    EXPECT_TRUE(budget.tight());
  }
  EXPECT_FALSE(budget.tight());
  EXPECT_TRUE(Charge(budget).try_resize(mebibyte));
}

TEST(MemoryBudget, OneRoutesStreamsLeaveATenthForTheOthersAndDoNotMakeItTight) {
  MemoryBudget budget(100 * mebibyte);
  const auto fill = [&](RouteShare& share, std::deque<StreamCharge>& streams) {
    while (streams.emplace_back().try_take(budget, share, mebibyte / 10)) {
    }
    return streams.size() - 1;
  };
  RouteShare first;
  RouteShare second;
  std::deque<StreamCharge> of_first;
  std::deque<StreamCharge> of_second;
  EXPECT_EQ(fill(first, of_first), 900U);
  EXPECT_FALSE(budget.tight());
  EXPECT_EQ(fill(second, of_second), 90U);
  of_first.clear();
  of_second.clear();
  EXPECT_TRUE(Charge(budget).try_resize(100 * mebibyte));
}

}  // namespace
}  // namespace weft::net
