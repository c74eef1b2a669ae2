#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "weft/net/memory.hpp"
#include "weft/scheduler/semaphore.hpp"

namespace weft::tracing {

/// Spans that have ended, encoded, on their way to the exporter. Any thread may use it.
class SpanQueue {
 public:
  static constexpr std::size_t batch_size = 256 * 1024;
  static constexpr std::size_t max_batches = 16;

  struct Batch {
    std::string bytes;
    std::uint64_t spans = 0;
    net::Charge charge;
  };

  static SpanQueue& of_process();

  /// It drops the span if the queue is full, or if requests need the memory.
  void add(std::string_view span);
  /// The oldest, full or not.
  std::optional<Batch> take();
  [[nodiscard]] std::size_t batches() const;

  /// Gets a permit for each batch that fills up.
  Semaphore wakeups{0};
  std::atomic<std::uint64_t> exported{0};
  std::atomic<std::uint64_t> dropped{0};

 private:
  bool try_add(std::string_view span, bool& filled);

  mutable std::mutex lock_;  // Guards the rest.
  std::deque<Batch> batches_;
};

}  // namespace weft::tracing
