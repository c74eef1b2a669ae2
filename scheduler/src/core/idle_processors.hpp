#pragma once

#include <algorithm>
#include <atomic>
#include <span>

#include "core/processor.hpp"

namespace weft::detail {

/// Which processors have nothing to run, and for how long the others have had. The dispatcher's
/// lock guards it, but the two counts may be read without.
class IdleProcessors {
 public:
  /// Retired ones are left out, since there is no use in waking them.
  [[nodiscard]] unsigned count() const noexcept { return count_.load(); }
  [[nodiscard]] unsigned busy() const noexcept { return busy_.load(); }
  /// The workers that are asleep in an idle processor's epoll set.
  [[nodiscard]] unsigned pollers() const noexcept { return pollers_; }

  // The flags are relaxed: the lock orders them for those who act on them, and others take a hint.

  void add(Processor& processor, TimePoint now) noexcept {
    WEFT_ASSERT(!processor.idle);
    busy_time_ += std::max(now - processor.busy_since, Duration::zero());
    processor.idle.store(true, std::memory_order_relaxed);
    --busy_;
    if (processor.retired) return;
    list_.push_front(processor);
    ++count_;
  }

  void add_poller(Processor& processor) noexcept {
    WEFT_ASSERT(processor.idle && !processor.has_poller);
    processor.has_poller.store(true, std::memory_order_relaxed);
    ++pollers_;
  }

  /// True if no other processor is busy.
  bool remove(Processor& processor, TimePoint now) noexcept {
    WEFT_ASSERT(processor.idle);
    processor.busy_since = now;
    processor.idle.store(false, std::memory_order_relaxed);
    if (processor.has_poller) {
      processor.has_poller.store(false, std::memory_order_relaxed);
      --pollers_;
    }
    if (!processor.retired) {
      list_.erase(list_.iterator_to(processor));
      --count_;
    }
    return busy_++ == 0;
  }

  void set_retired(Processor& processor, bool retired) noexcept {
    if (processor.retired.exchange(retired) == retired) return;
    if (!processor.idle) {
      processor.wants_housekeeping = true;
    } else if (retired) {
      list_.erase(list_.iterator_to(processor));
      --count_;
    } else {
      list_.push_back(processor);
      ++count_;
    }
  }

  /// The one that became idle last, whose caches are warmest. Null if there is none.
  [[nodiscard]] Processor* latest() noexcept { return list_.empty() ? nullptr : &list_.front(); }
  [[nodiscard]] Processor* latest_with_poller() noexcept {
    for (Processor& processor : list_) {
      if (processor.has_poller) return &processor;
    }
    return nullptr;
  }

  /// The time that `processors` were not idle, summed.
  [[nodiscard]] Duration busy_time(std::span<Processor* const> processors,
                                   TimePoint now) const noexcept {
    Duration total = busy_time_;
    for (const Processor* processor : processors) {
      if (!processor->idle) total += now - processor->busy_since;
    }
    return total;
  }

 private:
  // Read on every wake-up, and written only when a processor starts or stops having work.
  alignas(64) std::atomic<unsigned> count_{0};
  std::atomic<unsigned> busy_{0};

  alignas(64) IntrusiveList<Processor> list_;
  unsigned pollers_ = 0;
  Duration busy_time_{};
};

}  // namespace weft::detail
