#include "socket/pool.hpp"

#include <gtest/gtest.h>

#include "weft/net/spare_buffers.hpp"

namespace weft::net {
namespace {

struct Spare {
  std::shared_ptr<int> witness = std::make_shared<int>();
};

TEST(Pool, FreesOnlyWhatWasNotNeededForAWholePeriod) {
  auto& pool = Pool<Spare, 4>::instance();
  std::unique_ptr<Spare> first = pool.take();
  std::unique_ptr<Spare> second = pool.take();
  const std::weak_ptr<int> idle = first->witness;
  const std::weak_ptr<int> busy = second->witness;
  pool.give(std::move(first));
  pool.give(std::move(second));
  free_spare_buffers();
  EXPECT_FALSE(idle.expired());

  pool.give(pool.take());
  EXPECT_TRUE(free_spare_buffers());
  EXPECT_TRUE(idle.expired());
  EXPECT_FALSE(busy.expired());

  EXPECT_TRUE(free_spare_buffers());
  EXPECT_TRUE(busy.expired());
  EXPECT_FALSE(free_spare_buffers());
}

}  // namespace
}  // namespace weft::net
