// Keeps objects with large buffers between uses, so that an idle connection needs none.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "weft/metrics/per_processor.hpp"
#include "weft/scheduler/detail/spin_lock.hpp"

namespace weft::net {

/// Each processor keeps at most `capacity`, and reuses the latest first, since that one is cached.
template <class T, std::size_t capacity>
class Pool {
 public:
  std::unique_ptr<T> take() {
    {
      Shelf& shelf = shelves_.local();
      const std::scoped_lock lock(shelf.lock);
      if (shelf.size > 0) return std::move(shelf.objects[--shelf.size]);
    }
    return std::make_unique<T>();
  }

  void give(std::unique_ptr<T> object) noexcept {
    Shelf& shelf = shelves_.local();
    const std::scoped_lock lock(shelf.lock);
    if (shelf.size < capacity) shelf.objects[shelf.size++] = std::move(object);
  }

 private:
  struct Shelf {
    detail::SpinLock lock;  // Guards the rest.
    std::size_t size = 0;
    std::array<std::unique_ptr<T>, capacity> objects;
  };

  PerProcessor<Shelf> shelves_;
};

}  // namespace weft::net
