#include "socket/pool.hpp"

#include <atomic>

#include "weft/net/spare_buffers.hpp"

namespace weft::net {
namespace {

std::atomic<AgingPool*> newest_pool{nullptr};

}  // namespace

void AgingPool::register_for_aging() noexcept {
  older_ = newest_pool;
  while (!newest_pool.compare_exchange_weak(older_, this)) {
  }
}

bool free_spare_buffers() noexcept {
  bool freed = false;
  for (AgingPool* pool = newest_pool; pool; pool = pool->older())
    freed = pool->free_unused() || freed;
  return freed;
}

}  // namespace weft::net
