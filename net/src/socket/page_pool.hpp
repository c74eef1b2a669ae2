#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "socket/pool.hpp"

namespace weft::net {

/// Equal blocks of whole pages. malloc would keep a freed buffer for the thread that had made it,
/// and as tasks move between threads, each thread's heap would grow to the peak of all.
class PagePool final : public AgingPool {
 public:
  struct GiveBack {
    void operator()(char* block) const noexcept { pool->give(block); }
    PagePool* pool = nullptr;
  };
  using Block = std::unique_ptr<char, GiveBack>;

  /// It outlives static destructors.
  template <std::size_t size>
  static PagePool& of() {
    static PagePool& pool = *new PagePool(size);
    return pool;
  }
  /// At least what was asked for.
  static std::span<char> bytes(const Block& block) noexcept {
    return {block.get(), block ? block.get_deleter().pool->size_ : 0};
  }
  /// Gives its pages to the system. They read as zeros afterwards.
  static void discard(std::span<char> pages) noexcept;

  /// What it holds is left from its last use. Throws `std::bad_alloc`.
  Block take();

  bool free_unused() noexcept override;

 private:
  struct Shelf {
    detail::SpinLock lock;  // Guards the rest.
    std::size_t count = 0;
    std::array<char*, 16> blocks{};
  };

  explicit PagePool(std::size_t size);
  void give(char* block) noexcept;
  void map_more();

  const std::size_t size_;
  PerProcessor<Shelf> shelves_;

  std::mutex lock_;          // Guards the rest.
  std::vector<char*> warm_;  // Most recently used last.
  detail::IdleCount idle_;   // Of those.
  std::vector<char*> cold_;  // They take no memory.
  std::size_t mapped_ = 0;
};

}  // namespace weft::net
