#include "stacks/block_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <new>
#include <utility>

namespace weft::detail {
namespace {

// Untouched pages still count against RLIMIT_DATA and strict overcommit, so a slab stays modest.
std::size_t blocks_in_a_slab(std::size_t block_size) noexcept {
  return std::clamp<std::size_t>((std::size_t{64} << 20U) / block_size, 1, 64);
}

}  // namespace

struct BlockPool::Slab : ListHook {
  Mapping mapping;
  std::uint64_t free = 0;  // One bit a block.
  std::uint64_t warm = 0;  // The free blocks that have been used since the last trim.
  // glibc does not merge freed blocks of up to 128 bytes at once. Thousands of these would then
  // keep a thread's heap from shrinking after a burst, which not even malloc_trim mends.
  [[maybe_unused]] std::array<std::byte, 128> padding{};
};

BlockPool::BlockPool(std::size_t block_size, std::size_t max_blocks,
                     std::function<bool(Block)> prepare)
    : block_size_(block_size),
      blocks_per_slab_(blocks_in_a_slab(block_size)),
      all_blocks_(~std::uint64_t{0} >> (64 - blocks_per_slab_)),
      max_slabs_(max_blocks / blocks_per_slab_),
      prepare_(std::move(prepare)) {}

BlockPool::~BlockPool() {
  // A block that is still out is a dormant thread which could not be ended, and glibc lists it.
  while (const Mapping* mapping = take_front(all_)) {
    if (mapping->slab->free == all_blocks_) unmap(*mapping->slab);
  }
}

IntrusiveList<BlockPool::Slab>* BlockPool::list_for(const Slab& slab) noexcept {
  if (slab.free == 0) return nullptr;
  return slab.warm != 0 ? &warm_ : &cold_;
}

void BlockPool::link(Slab& slab) noexcept {
  if (IntrusiveList<Slab>* list = list_for(slab)) list->push_front(slab);
}

void BlockPool::unlink(Slab& slab) noexcept {
  if (IntrusiveList<Slab>* list = list_for(slab)) list->erase(list->iterator_to(slab));
}

BlockPool::Block BlockPool::take() noexcept {
  std::unique_lock lock(lock_);
  Slab* slab = take_front(warm_.empty() ? cold_ : warm_);
  if (!slab) {
    if (slab_count_ >= max_slabs_) return {};
    ++slab_count_;
    lock.unlock();
    slab = map_slab();
    lock.lock();
    if (!slab) {
      --slab_count_;
      return {};
    }
    all_.push_front(slab->mapping);
  }
  if (slab->warm != 0) warm_blocks_.note_taken();
  const int index = std::countr_zero(slab->warm != 0 ? slab->warm : slab->free);
  slab->free &= ~(std::uint64_t{1} << index);
  slab->warm &= slab->free;
  link(*slab);
  return {slab->mapping.base + index * block_size_, slab};
}

void BlockPool::give(Block block) noexcept {
  Slab& slab = *block.slab;
  const std::uint64_t bit = std::uint64_t{1} << (block.memory - slab.mapping.base) / block_size_;
  const std::scoped_lock lock(lock_);
  unlink(slab);
  slab.free |= bit;
  slab.warm |= bit;
  warm_blocks_.note_given();
  link(slab);
}

BlockPool::Slab* BlockPool::map_slab() noexcept {
  std::unique_ptr<Slab> slab(new (std::nothrow) Slab);
  if (!slab) return nullptr;
  const std::size_t size = block_size_ * blocks_per_slab_;
  void* base = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (base == MAP_FAILED) return nullptr;
  madvise(base, size, MADV_NOHUGEPAGE);  // One touched byte would otherwise cost 2 MiB.
  slab->free = all_blocks_;
  slab->mapping.base = static_cast<std::byte*>(base);
  slab->mapping.slab = slab.get();
  for (std::size_t offset = 0; offset < size; offset += block_size_) {
    if (!prepare_({slab->mapping.base + offset, slab.get()})) {
      munmap(base, size);
      return nullptr;
    }
  }
  return slab.release();
}

void BlockPool::unmap(Slab& slab) noexcept {
  munmap(slab.mapping.base, block_size_ * blocks_per_slab_);
  delete &slab;
}

void BlockPool::age() noexcept {
  const std::scoped_lock lock(lock_);
  warm_blocks_.age();
}

bool BlockPool::holds_idle_memory() noexcept {
  const std::scoped_lock lock(lock_);
  return !warm_.empty();
}

bool BlockPool::trim_one() noexcept {
  const std::unique_lock unmapping(unmapping_, std::try_to_lock);
  if (!unmapping) return false;
  std::unique_lock lock(lock_);
  if (warm_blocks_.surplus() == 0) return false;
  Slab* slab = &warm_.back();
  warm_blocks_.note_freed(std::popcount(slab->warm));
  warm_.pop_back();
  if (slab->free == all_blocks_) {
    all_.erase(all_.iterator_to(slab->mapping));
    --slab_count_;
    lock.unlock();
    unmap(*slab);
    return true;
  }

  // The blocks are borrowed meanwhile, so that nobody takes one as its pages are dropped.
  const std::uint64_t borrowed = std::exchange(slab->warm, 0);
  slab->free &= ~borrowed;
  link(*slab);
  lock.unlock();
  if (block_size_ % getpagesize() == 0) {
    for (std::uint64_t left = borrowed; left != 0; left &= left - 1) {
      madvise(slab->mapping.base + std::countr_zero(left) * block_size_, block_size_,
              MADV_DONTNEED);
    }
  }
  lock.lock();
  unlink(*slab);
  slab->free |= borrowed;
  link(*slab);
  return true;
}

void BlockPool::while_mapped(const std::function<void()>& work) {
  const std::scoped_lock unmapping(unmapping_);
  work();
}

void BlockPool::for_each(const std::function<void(std::byte*)>& visit) {
  const std::scoped_lock unmapping(unmapping_);
  std::unique_lock lock(lock_);
  const auto first = all_.begin();
  lock.unlock();
  // New slabs go in front, so the links from here on do not change.
  for (auto mapping = first; mapping != all_.end(); ++mapping) {
    for (std::size_t index = 0; index < blocks_per_slab_; ++index) {
      visit(mapping->base + index * block_size_);
    }
  }
}

}  // namespace weft::detail
