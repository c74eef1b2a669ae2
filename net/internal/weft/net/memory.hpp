// The bound on all memory that grows with load.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/net/budget.hpp"

namespace weft::net {

/// Buffers are charged to it for as long as they exist, and so are streams. It never makes anyone
/// wait: what can be slowed down uses less while it is `tight`, and the rest is refused.
class MemoryBudget {
 public:
  /// The one that outgoing calls, TLS and an `App`'s main port share.
  static MemoryBudget& of_process() noexcept;

  explicit MemoryBudget(std::int64_t limit) noexcept { set_limits(limit, limit); }

  /// Streams have a limit of their own. They take the same part of the buffers' as of that.
  void set_limits(std::int64_t buffers, std::int64_t streams) noexcept;

  [[nodiscard]] std::int64_t limit() const noexcept { return limit_; }
  /// Whether buffers have taken half of what streams leave them.
  [[nodiscard]] bool tight() const noexcept {
    return 2 * general_.left() < limit_ - taken_by_streams_;
  }
  [[nodiscard]] bool overdrawn() const noexcept { return general_.left() < 0; }
  /// By a quarter. Then even what has been promised room is refused.
  [[nodiscard]] bool far_overdrawn() const noexcept { return general_.left() < -limit_ / 4; }

 private:
  friend class Charge;
  friend class StreamCharge;

  Budget general_{0, 128};
  Budget reserve_{0};  // For small buffers, once large ones have taken the rest.
  std::atomic<std::int64_t> limit_{0};
  std::atomic<std::int64_t> stream_limit_{0};
  alignas(64) std::atomic<std::int64_t> streams_{0};
  std::atomic<std::int64_t> taken_by_streams_{0};  // From `general_`.
};

/// One buffer's part of a budget. One task may use it at a time.
class Charge {
 public:
  /// A buffer up to this size is part of what a request's place stands for, and costs nothing here.
  static constexpr std::size_t included = 4 * 1024;
  /// One up to this size may use the reserve.
  static constexpr std::size_t small = 32 * 1024;

  explicit Charge(MemoryBudget& budget = MemoryBudget::of_process()) noexcept : budget_(&budget) {}
  Charge(Charge&& other) noexcept { swap(other); }
  Charge& operator=(Charge&& other) noexcept {
    clear();
    budget_ = other.budget_;
    swap(other);
    return *this;
  }
  ~Charge() { clear(); }

  /// False, with nothing changed, if there is no room. `final_size` is what the buffer is known to
  /// grow to, so that the start of a large one keeps out of the reserve.
  [[nodiscard]] bool try_resize(std::size_t size, std::uint64_t final_size = 0) noexcept {
    const std::int64_t wanted = cost_of(size);
    return wanted == held_ || try_change(wanted, size <= small && final_size <= small);
  }
  /// For memory that cannot be refused any more. It may overdraw the budget.
  void resize(std::size_t size) noexcept {
    if (!try_resize(size)) overdraw(cost_of(size));
  }
  /// As `resize`, but false if that has added to an overdraft. Any room will do, for memory that
  /// could otherwise never be had under a small budget.
  [[nodiscard]] bool resize_into_any_room(std::size_t size) noexcept {
    if (try_resize(size)) return true;
    const bool had_room = !budget_->overdrawn();
    overdraw(cost_of(size));
    return had_room;
  }
  void clear() noexcept {
    if (held_ > 0) source_->give(std::exchange(held_, 0));
  }

  [[nodiscard]] MemoryBudget& budget() const noexcept { return *budget_; }

 private:
  static std::int64_t cost_of(std::size_t size) noexcept {
    return size <= included ? 0 : static_cast<std::int64_t>(size);
  }
  bool try_change(std::int64_t wanted, bool is_small) noexcept;
  void overdraw(std::int64_t wanted) noexcept;
  void swap(Charge& other) noexcept {
    if (!budget_) budget_ = other.budget_;
    std::swap(source_, other.source_);
    std::swap(held_, other.held_);
  }

  MemoryBudget* budget_ = nullptr;
  Budget* source_ = nullptr;
  std::int64_t held_ = 0;
};

/// What the streams of one route hold.
class StreamShare {
 public:
  [[nodiscard]] std::int64_t held() const noexcept { return held_; }

 private:
  friend class StreamCharge;

  std::atomic<std::int64_t> held_{0};
};

/// The stacks and state of one long-lived stream.
class StreamCharge {
 public:
  StreamCharge() = default;
  StreamCharge(StreamCharge&& other) noexcept : taken_(std::exchange(other.taken_, {})) {}
  StreamCharge& operator=(StreamCharge&& other) noexcept {
    clear();
    taken_ = std::exchange(other.taken_, {});
    return *this;
  }
  ~StreamCharge() { clear(); }

  /// As with threads, a route takes more only while it holds less than nine times what is free.
  /// Full buffers stop only a route that has many streams, so that they cannot stop the others.
  [[nodiscard]] bool try_take(MemoryBudget& budget, StreamShare& share, std::size_t size) noexcept;
  void clear() noexcept {
    if (taken_.budget) give_back();
  }

 private:
  struct Taken {
    MemoryBudget* budget = nullptr;
    StreamShare* share = nullptr;
    std::int64_t size = 0;
    std::int64_t from_general = 0;
  };

  void give_back() noexcept;

  Taken taken_;
};

}  // namespace weft::net
