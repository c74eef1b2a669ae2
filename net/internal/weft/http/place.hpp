#pragma once

#include <cstddef>

#include "weft/net/memory.hpp"

namespace weft::http {

/// The limit on requests in flight. Its last tenth is shared out, so that no route can take all.
class Places {
 public:
  void set_limit(std::int64_t limit) noexcept {
    // A small limit stands for something else, such as a pool, and is meant exactly.
    const std::int64_t reserved = limit > 1024 ? limit / 10 : 0;
    reserve_.set_limit(reserved);
    general_.set_limit(limit - reserved);
  }

 private:
  friend class Place;

  net::Budget general_{0};
  net::SharedLimit reserve_{1};
};

/// What a request occupies in the server. That is one of the places for requests in flight, until
/// it turns out to be a stream. A stream may last for days, so it pays with memory instead.
class Place {
 public:
  /// False if there is none left.
  [[nodiscard]] bool try_take(Places& places, net::MemoryBudget& memory,
                              net::RouteShare& share) noexcept {
    from_reserve_ = !places.general_.try_take(1);
    if (from_reserve_ && !places.reserve_.try_take(share.reserved_places, 1)) return false;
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
    if (places_) give_back();
    stream_.clear();
  }

 private:
  void give_back() noexcept {
    Places& places = *std::exchange(places_, nullptr);
    from_reserve_ ? places.reserve_.give(share_->reserved_places, 1) : places.general_.give(1);
  }

  Places* places_ = nullptr;
  bool from_reserve_ = false;
  net::MemoryBudget* memory_ = nullptr;
  net::RouteShare* share_ = nullptr;
  std::size_t other_bytes_ = 0;
  net::StreamCharge stream_;
};

}  // namespace weft::http
