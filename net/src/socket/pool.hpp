// Keeps objects with large buffers between uses, so that an idle connection needs none.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "weft/metrics/per_processor.hpp"
#include "weft/scheduler/detail/spin_lock.hpp"

namespace weft::net {

/// What `free_spare_buffers` sees of a pool.
class AgingPool {
 public:
  /// Frees what has not been taken since the previous call. False if that is nothing.
  virtual bool free_unused() noexcept = 0;
  [[nodiscard]] AgingPool* older() const noexcept { return older_; }

 protected:
  ~AgingPool() = default;
  void enlist() noexcept;

 private:
  AgingPool* older_ = nullptr;
};

/// Each processor keeps at most `capacity`, and reuses the latest first, since that one is cached.
template <class T, std::size_t capacity>
class Pool final : public AgingPool {
 public:
  /// It outlives static destructors.
  static Pool& instance() {
    static Pool& pool = *new Pool;
    return pool;
  }

  std::unique_ptr<T> take() {
    {
      Shelf& shelf = shelves_.local();
      const std::scoped_lock lock(shelf.lock);
      if (shelf.size > 0) {
        shelf.unused = std::min(shelf.unused, --shelf.size);
        return std::move(shelf.objects[shelf.size]);
      }
    }
    return std::make_unique<T>();
  }

  void give(std::unique_ptr<T> object) noexcept {
    Shelf& shelf = shelves_.local();
    const std::scoped_lock lock(shelf.lock);
    if (shelf.size < capacity) shelf.objects[shelf.size++] = std::move(object);
  }

  bool free_unused() noexcept override {
    bool freed = false;
    for (Shelf& shelf : shelves_.all()) {
      std::array<std::unique_ptr<T>, capacity> unused;  // Destroyed once the lock is free.
      const std::scoped_lock lock(shelf.lock);
      const auto first = shelf.objects.begin();
      std::move(first, first + shelf.unused, unused.begin());
      std::rotate(first, first + shelf.unused, first + shelf.size);
      freed = freed || shelf.unused > 0;
      shelf.unused = shelf.size -= shelf.unused;
    }
    return freed;
  }

 private:
  struct Shelf {
    detail::SpinLock lock;  // Guards the rest.
    std::size_t size = 0;
    std::size_t unused = 0;  // The lowest `size` since `free_unused`.
    std::array<std::unique_ptr<T>, capacity> objects;
  };

  Pool() { enlist(); }

  PerProcessor<Shelf> shelves_;
};

}  // namespace weft::net
