#include "weft/net/memory.hpp"

#include <algorithm>

#include "weft/scheduler/machine.hpp"

namespace weft::net {

MemoryBudget& MemoryBudget::of_process() noexcept {
  // It outlives static destructors.
  static MemoryBudget& budget = *new MemoryBudget(static_cast<std::int64_t>(memory_limit() / 4));
  return budget;
}

void MemoryBudget::set_limits(std::int64_t buffers, std::int64_t streams) noexcept {
  limit_ = buffers;
  stream_limit_ = streams;
  general_.set_limit(buffers);
  reserve_.set_limit(std::max<std::int64_t>(buffers / 16, 2 * Charge::small));
}

bool Charge::try_change(std::int64_t wanted, bool is_small) noexcept {
  if (wanted < held_) {
    source_->give(std::exchange(held_, wanted) - wanted);
    return true;
  }
  for (Budget* source : {&budget_->general_, &budget_->reserve_}) {
    if (source == &budget_->reserve_ && !is_small) break;
    if (!source->try_take(source == source_ ? wanted - held_ : wanted)) continue;
    if (source != source_) clear();
    source_ = source;
    held_ = wanted;
    return true;
  }
  return false;
}

void Charge::overdraw(std::int64_t wanted) noexcept {
  if (source_ != &budget_->general_) clear();
  source_ = &budget_->general_;
  source_->take(wanted - std::exchange(held_, wanted));
}

bool StreamCharge::try_take(MemoryBudget& budget, StreamShare& share, std::size_t size) noexcept {
  const auto bytes = static_cast<std::int64_t>(size);
  const std::int64_t limit = budget.stream_limit_;
  const std::int64_t free = limit - (budget.streams_ += bytes);
  const std::int64_t held = share.held_.fetch_add(bytes);
  taken_ = {&budget, &share, bytes};
  if (free < 0 || held / 9 > free || (held > limit / 8 && budget.overdrawn())) {
    give_back();
    return false;
  }
  taken_.from_general = static_cast<std::int64_t>(
      static_cast<double>(bytes) * static_cast<double>(budget.limit_) / static_cast<double>(limit));
  budget.taken_by_streams_ += taken_.from_general;
  budget.general_.take(taken_.from_general);
  return true;
}

void StreamCharge::give_back() noexcept {
  const auto [budget, share, size, from_general] = std::exchange(taken_, {});
  budget->streams_ -= size;
  share->held_ -= size;
  budget->taken_by_streams_ -= from_general;
  budget->general_.give(from_general);
}

}  // namespace weft::net
