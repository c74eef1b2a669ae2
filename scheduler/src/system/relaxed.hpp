#pragma once

#include <atomic>

namespace weft::detail {

/// A value that one thread at a time writes, and that others read as a hint or under a lock. It
/// orders nothing, and costs what a plain variable does.
template <class T>
class Relaxed {
 public:
  Relaxed() = default;
  Relaxed(const Relaxed&) = delete;
  Relaxed& operator=(const Relaxed&) = delete;

  Relaxed& operator=(T value) noexcept {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }
  [[nodiscard]] T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  operator T() const noexcept { return get(); }
  T operator->() const noexcept { return get(); }

 private:
  std::atomic<T> value_{};
};

}  // namespace weft::detail
