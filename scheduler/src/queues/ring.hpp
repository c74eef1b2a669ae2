// A processor's run queue: one thread pushes, and any thread pops from the other end.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>

namespace weft::detail {

/// The half of a Ring that every thread may use.
///
/// Consumers read slots first and then move `head_` with a compare-and-swap. If that fails, the
/// slots may have been overwritten, and what was read is thrown away. Slots are relaxed: the store
/// to `tail_` publishes them, and the swap of `head_` frees them.
template <class T, std::uint32_t Capacity>
class RingFront {
  static_assert(Capacity >= 2 && (Capacity & (Capacity - 1)) == 0);

 public:
  using Half = std::array<T*, Capacity / 2>;

  [[nodiscard]] std::uint32_t size() const noexcept {
    const std::uint32_t head = head_.load();
    return std::min(tail_.load() - head, Capacity);
  }

  /// Takes the older half, rounded up, and returns the part of `out` that holds it.
  std::span<T*> take_half(Half& out) noexcept {
    for (;;) {
      std::uint32_t head = head_.load();
      const std::uint32_t size = tail_.load() - head;
      if (size == 0) return {};
      if (size > Capacity) continue;  // `head` was stale by the time that `tail_` was read.
      const std::uint32_t count = size - size / 2;
      for (std::uint32_t i = 0; i < count; ++i)
        out[i] = slot(head + i).load(std::memory_order_relaxed);
      if (head_.compare_exchange_weak(head, head + count)) return {out.data(), count};
    }
  }

 protected:
  std::atomic<T*>& slot(std::uint32_t position) noexcept { return slots_[position % Capacity]; }

  std::atomic<std::uint32_t> head_{0};
  std::atomic<std::uint32_t> tail_{0};
  std::array<std::atomic<T*>, Capacity> slots_{};
};

/// The whole ring, for its owner. Thieves are given only the RingFront.
template <class T, std::uint32_t Capacity>
class Ring : public RingFront<T, Capacity> {
 public:
  /// False if full. The store is seq_cst: it is the fence between publishing work and looking for
  /// a spinner (see Dispatcher).
  bool push(T& item) noexcept {
    const std::uint32_t tail = own_tail();
    if (tail - this->head_.load() == Capacity) return false;
    this->slot(tail).store(&item, std::memory_order_relaxed);
    this->tail_.store(tail + 1);
    return true;
  }

  T* pop() noexcept {
    for (std::uint32_t head = this->head_.load(); head != own_tail();) {
      T* item = this->slot(head).load(std::memory_order_relaxed);
      if (this->head_.compare_exchange_weak(head, head + 1)) return item;
    }
    return nullptr;
  }

 private:
  // Relaxed: only the owner writes it.
  [[nodiscard]] std::uint32_t own_tail() const noexcept {
    return this->tail_.load(std::memory_order_relaxed);
  }
};

}  // namespace weft::detail
