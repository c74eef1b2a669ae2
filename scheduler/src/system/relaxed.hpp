#pragma once

#include <atomic>
#include <type_traits>

namespace weft::detail {

/// A value that one thread at a time writes, and that others read as a hint or under a lock. It
/// costs what a plain variable does, and orders nothing but the making of what a pointer points to.
template <class T>
class Relaxed {
 public:
  Relaxed() = default;
  Relaxed(const Relaxed&) = delete;
  Relaxed& operator=(const Relaxed&) = delete;

  [[gnu::always_inline]] Relaxed& operator=(T value) noexcept {
    value_.store(value, is_pointer ? std::memory_order_release : std::memory_order_relaxed);
    return *this;
  }
  [[nodiscard, gnu::always_inline]] T get() const noexcept {
    return value_.load(is_pointer ? std::memory_order_acquire : std::memory_order_relaxed);
  }
  [[gnu::always_inline]] operator T() const noexcept { return get(); }
  T operator->() const noexcept { return get(); }

 private:
  static constexpr bool is_pointer = std::is_pointer_v<T>;

  std::atomic<T> value_{};
};

}  // namespace weft::detail
