#pragma once

#include <algorithm>
#include <cstddef>

namespace weft::detail {

/// Counts the idle objects of a pool, and tells how many it can free. Those are its *surplus*: as
/// many as were idle at the lowest point of the last period. The pool's lock guards it.
class IdleCount {
 public:
  [[nodiscard]] std::size_t count() const noexcept { return count_; }
  [[nodiscard]] std::size_t surplus() const noexcept { return std::min(surplus_, lowest_); }

  void note_given() noexcept { ++count_; }
  void note_taken() noexcept { lowest_ = std::min(lowest_, --count_); }
  /// `freed` may exceed the surplus, for a pool that frees in batches.
  void note_freed(std::size_t freed) noexcept {
    count_ -= freed;
    lowest_ -= std::min(lowest_, freed);
    surplus_ -= std::min(surplus_, freed);
  }

  /// Starts a new period. `spares` are left out of the surplus.
  void age(std::size_t spares = 0) noexcept {
    surplus_ = lowest_ - std::min(lowest_, spares);
    lowest_ = count_;
  }

 private:
  std::size_t count_ = 0;
  std::size_t lowest_ = 0;  // In this period.
  std::size_t surplus_ = 0;
};

}  // namespace weft::detail
