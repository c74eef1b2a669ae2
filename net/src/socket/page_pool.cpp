#include "socket/page_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

namespace weft::net {

PagePool::PagePool(std::size_t size) : size_(std::max<std::size_t>(size, getpagesize())) {
  register_for_aging();
}

void PagePool::discard(std::span<char> pages) noexcept {
  // Locked memory cannot be given back.
  if (madvise(pages.data(), pages.size(), MADV_DONTNEED) != 0) std::ranges::fill(pages, 0);
}

PagePool::Block PagePool::take() {
  {
    Shelf& shelf = shelves_.local();
    const std::scoped_lock lock(shelf.lock);
    if (shelf.count > 0) return {shelf.blocks[--shelf.count], {this}};
  }
  const std::scoped_lock lock(lock_);
  if (!warm_.empty()) {
    idle_.note_taken();
  } else if (cold_.empty()) {
    map_more();
  }
  std::vector<char*>& blocks = warm_.empty() ? cold_ : warm_;
  Block block(blocks.back(), {this});
  blocks.pop_back();
  return block;
}

void PagePool::give(char* block) noexcept {
  {
    Shelf& shelf = shelves_.local();
    const std::scoped_lock lock(shelf.lock);
    if (shelf.count < shelf.blocks.size()) {
      shelf.blocks[shelf.count++] = block;
      return;
    }
  }
  const std::scoped_lock lock(lock_);
  warm_.push_back(block);
  idle_.note_given();
}

// Many at once, since a mapping for each would soon reach the kernel's limit.
void PagePool::map_more() {
  const std::size_t count = std::clamp<std::size_t>(mapped_, 16, 4096);
  warm_.reserve(mapped_ + count);  // So that giving back cannot fail.
  cold_.reserve(mapped_ + count);
  void* memory =
      mmap(nullptr, count * size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, count * size_, MADV_NOHUGEPAGE);
  for (std::size_t index = 0; index < count; ++index)
    cold_.push_back(static_cast<char*>(memory) + index * size_);
  mapped_ += count;
}

bool PagePool::free_unused() noexcept {
  std::unique_lock lock(lock_);
  idle_.age();
  const bool frees = idle_.surplus() > 0;
  while (idle_.surplus() > 0) {
    char* block = warm_.back();
    warm_.pop_back();
    idle_.note_freed(1);
    lock.unlock();
    discard({block, size_});
    lock.lock();
    cold_.push_back(block);
  }
  return frees;
}

}  // namespace weft::net
