#include "weft/net/budget.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace weft::net {

void Budget::set_limit(std::int64_t limit) noexcept {
  const std::scoped_lock lock(lock_);
  pool_ += limit - std::exchange(limit_, limit);
  recall_batches();
  size_batches();
}

bool Budget::take_from_pool(std::int64_t amount, bool force) noexcept {
  const std::scoped_lock lock(lock_);
  if (pool_ < amount) recall_batches();
  if (pool_ < amount && !force) return false;
  pool_ -= amount;
  size_batches();
  const std::int64_t batch = std::clamp<std::int64_t>(pool_.load(), 0, batch_size_);
  pool_ -= batch;
  batches_.local() += batch;
  return true;
}

void Budget::return_surplus() noexcept {
  const std::scoped_lock lock(lock_);
  pool_ += batches_.local().exchange(0);
  size_batches();
}

void Budget::recall_batches() noexcept {
  for (auto& batch : batches_.all()) pool_ += batch.exchange(0);
}

void Budget::size_batches() noexcept {
  const std::int64_t size = pool_ < 0 ? 0 : limit_ / (granularity_ * std::ssize(batches_.all()));
  if (batch_size_ != size) batch_size_ = size;  // Every `give` reads it.
}

}  // namespace weft::net
