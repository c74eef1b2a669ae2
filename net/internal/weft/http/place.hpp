#pragma once

#include <cstddef>

#include "weft/net/memory.hpp"

namespace weft::http {

/// What a request occupies in the server. That is one of the places for requests in flight, until
/// it turns out to be a stream. A stream may last for days, so it pays with memory instead.
class Place {
 public:
  /// False if there is none left.
  [[nodiscard]] bool try_take(net::Budget& places, net::MemoryBudget& memory,
                              net::StreamShare& share) noexcept {
    if (!places.try_take(1)) return false;
    places_ = &places;
    memory_ = &memory;
    share_ = &share;
    other_bytes_ = 0;
    return true;
  }

  /// Adds to what it would cost as a stream, beyond the calling task's stack.
  void expect(std::size_t bytes) noexcept { other_bytes_ += bytes; }
  /// Throws a `Rejection`. It does nothing the second time, or for a request without a place.
  void become_stream();
  [[nodiscard]] net::StreamCharge take_stream_charge() noexcept { return std::move(stream_); }

  void release() noexcept {
    if (places_) std::exchange(places_, nullptr)->give(1);
    stream_.clear();
  }

 private:
  net::Budget* places_ = nullptr;
  net::MemoryBudget* memory_ = nullptr;
  net::StreamShare* share_ = nullptr;
  std::size_t other_bytes_ = 0;
  net::StreamCharge stream_;
};

}  // namespace weft::http
