#include "weft/tracing/span_queue.hpp"

namespace weft::tracing {

SpanQueue& SpanQueue::of_process() {
  static auto& queue = *new SpanQueue;  // Outlives static destructors.
  return queue;
}

void SpanQueue::add(std::string_view span) {
  bool filled = false;
  if (net::MemoryBudget::of_process().tight() || !try_add(span, filled)) ++dropped;
  if (filled) wakeups.release();
}

bool SpanQueue::try_add(std::string_view span, bool& filled) {
  const std::scoped_lock lock(lock_);
  if (batches_.empty() || batches_.back().bytes.size() + span.size() > batch_size) {
    if (batches_.size() == max_batches) return false;
    filled = !batches_.empty();
    batches_.emplace_back().bytes.reserve(batch_size);  // So that it is not copied under the lock.
  }
  Batch& batch = batches_.back();
  if (!batch.charge.try_resize(batch.bytes.size() + span.size(), batch_size)) return false;
  batch.bytes += span;
  ++batch.spans;
  return true;
}

std::optional<SpanQueue::Batch> SpanQueue::take() {
  const std::scoped_lock lock(lock_);
  if (batches_.empty()) return std::nullopt;
  std::optional<Batch> oldest = std::move(batches_.front());
  batches_.pop_front();
  return oldest;
}

std::size_t SpanQueue::batches() const {
  const std::scoped_lock lock(lock_);
  return batches_.size();
}

}  // namespace weft::tracing
