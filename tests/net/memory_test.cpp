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
  const auto fill = [&](StreamShare& share, std::deque<StreamCharge>& streams) {
    while (streams.emplace_back().try_take(budget, share, mebibyte / 10)) {
    }
    return streams.size() - 1;
  };
  StreamShare first;
  StreamShare second;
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
