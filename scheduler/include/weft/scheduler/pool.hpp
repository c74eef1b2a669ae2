// A bounded set of things that are costly to make, such as connections to a database.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/semaphore.hpp"

namespace weft {

/// Lends each item to one task at a time, and opens items as they are needed. Any task or thread
/// may use it, and it must outlive its leases.
template <class T>
class Pool {
  struct Entry {
    explicit Entry(const std::function<T()>& open) : item(open()) {}

    T item;
    const TimePoint opened_at = Clock::now();
  };
  using Entries = std::list<Entry>;  // Splicing moves no item, and cannot fail.

 public:
  /// The functions run in the task that takes or returns an item, under no lock, and may wait.
  struct Options {
    /// The most items that are open at once.
    std::size_t size = 10;
    /// What it throws leaves `take`.
    std::function<T()> open = {};
    /// For a `T` whose destructor does not close it, such as a raw pointer. It must not throw.
    std::function<void(T&)> close = {};
    /// Asked before an item is lent again. One that fails is closed, and another takes its place.
    std::function<bool(T&)> check = {};
    /// An older item is not lent again.
    Duration max_age = Duration::max();
  };

  /// The loan of one item, until the end of the scope. If an exception ends that scope, the item is
  /// closed: a connection may be half-way through a query, whose reply the next task would get.
  class [[nodiscard]] Lease {
   public:
    Lease(Lease&& other) noexcept { *this = std::move(other); }
    Lease& operator=(Lease&& other) noexcept {
      if (this == &other) return *this;
      release();
      pool_ = std::exchange(other.pool_, nullptr);
      held_.swap(other.held_);
      return *this;
    }
    ~Lease() { std::uncaught_exceptions() > exceptions_at_start_ ? discard() : release(); }

    /// These throw `std::logic_error` once the loan has ended.
    T& operator*() const {
      if (held_.empty()) throw std::logic_error("the item has gone back to its pool");
      return held_.front().item;
    }
    T* operator->() const { return std::addressof(**this); }

    /// Returns the item now.
    void release() noexcept {
      if (pool_) std::exchange(pool_, nullptr)->put_back(held_);
    }
    /// Closes the item, which makes room for a new one.
    void discard() noexcept {
      if (pool_) pool_->close(held_);
      release();
    }

   private:
    friend class Pool;
    explicit Lease(Pool& pool) noexcept : pool_(&pool) {}

    Pool* pool_ = nullptr;  // Set while it holds one of that pool's vacancies.
    mutable Entries held_;  // At most one.
    int exceptions_at_start_ = std::uncaught_exceptions();
  };

  /// Throws `std::invalid_argument` without `open`, or for a size of 0.
  explicit Pool(Options options)
      : options_(std::move(options)), vacancies_(static_cast<std::ptrdiff_t>(options_.size)) {
    if (!options_.open || static_cast<std::ptrdiff_t>(options_.size) < 1)
      throw std::invalid_argument("a pool needs a function to open with, and a size of 1 or more");
  }
  ~Pool() { close(idle_); }

  /// Parks the task while every item is lent; the first to wait is served first. Throws
  /// `Cancelled`, and what `open` or `check` throws.
  Lease take() {
    vacancies_.acquire();
    Lease lease(*this);
    this_task::throw_if_cancelled();  // Its first wait would throw, and so cost an item.
    while (take_idle(lease.held_)) {
      if (is_usable(lease.held_.front())) return lease;
      close(lease.held_);
    }
    lease.held_.emplace_back(options_.open);
    return lease;
  }

 private:
  bool take_idle(Entries& into) noexcept {
    const std::scoped_lock lock(lock_);
    if (idle_.empty()) return false;
    into.splice(into.end(), idle_, idle_.begin());
    return true;
  }

  bool is_usable(Entry& entry) const {
    if (options_.max_age != Duration::max() && Clock::now() - entry.opened_at >= options_.max_age)
      return false;
    return !options_.check || options_.check(entry.item);
  }

  void put_back(Entries& entries) noexcept {
    {
      const std::scoped_lock lock(lock_);
      idle_.splice(idle_.begin(), entries);
    }
    vacancies_.release();
  }

  void close(Entries& entries) const noexcept {
    const Shield shield;  // `Cancelled` must not leave a destructor.
    for (; !entries.empty(); entries.pop_front()) {
      if (options_.close) options_.close(entries.front().item);
    }
  }

  const Options options_;
  Semaphore vacancies_;
  detail::SpinLock lock_;  // Guards the rest.
  Entries idle_;           // The last to be returned is first.
};

}  // namespace weft
