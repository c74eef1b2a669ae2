#include "http/http2/session_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <new>
#include <utility>

namespace weft::http2 {
namespace {

using Pages = std::span<std::uint64_t>;

// They read as zeros afterwards.
void discard(Pages pages) noexcept {
  // Locked memory cannot be given back.
  if (madvise(pages.data(), pages.size_bytes(), MADV_DONTNEED) != 0) std::ranges::fill(pages, 0);
}

/// Zeroed pages for one session each. A mapping for each would soon reach the kernel's limit.
class PageSupply {
 public:
  static PageSupply& instance() {
    static PageSupply& supply = *new PageSupply;  // Outlives static destructors.
    return supply;
  }

  Pages take() {
    const std::scoped_lock lock(lock_);
    if (free_.empty()) map_more();
    std::uint64_t* words = free_.back();
    free_.pop_back();
    return {words, words_each_};
  }

  void give(Pages pages) noexcept {
    discard(pages);
    const std::scoped_lock lock(lock_);
    free_.push_back(pages.data());
  }

 private:
  void map_more() {
    const std::size_t count = std::clamp<std::size_t>(mapped_, 16, 4096);
    const std::size_t size = count * words_each_ * sizeof(std::uint64_t);
    free_.reserve(mapped_ + count);  // So that `give` cannot fail.
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (std::size_t index = 0; index < count; ++index)
      free_.push_back(static_cast<std::uint64_t*>(memory) + index * words_each_);
    mapped_ += count;
  }

  const std::size_t words_each_ = std::max(32 * 1024, getpagesize()) / sizeof(std::uint64_t);
  std::mutex lock_;  // Guards the rest.
  std::vector<std::uint64_t*> free_;
  std::size_t mapped_ = 0;
};

}  // namespace

SessionMemory::SessionMemory() : pages_(PageSupply::instance().take()) {}
SessionMemory::~SessionMemory() { PageSupply::instance().give(pages_); }

nghttp2_mem SessionMemory::allocator() noexcept {
  static constexpr auto of = [](void* self) { return static_cast<SessionMemory*>(self); };
  return {.mem_user_data = this,
          .malloc =
              [](std::size_t size, void* self) {
                void* memory = of(self)->take(size);
                return memory ? memory : std::malloc(size);
              },
          .free =
              [](void* memory, void* self) {
                if (!of(self)->holds(memory)) std::free(memory);
              },
          .calloc =
              [](std::size_t count, std::size_t size, void* self) {
                void* memory = of(self)->take(count * size);
                return memory ? memory : std::calloc(count, size);
              },
          .realloc = [](void* memory, std::size_t size,
                        void* self) { return of(self)->reallocate(memory, size); }};
}

// Null if it has to come from the heap.
void* SessionMemory::take(std::size_t size) noexcept {
  if (sealed_) [[likely]]
    return nullptr;
  const std::size_t words =
      (size / alignof(std::max_align_t) + 1) * alignof(std::max_align_t) / sizeof(Word);
  if (words > pages_.size() - used_) return nullptr;
  return &pages_[std::exchange(used_, used_ + words)];
}

bool SessionMemory::holds(const void* memory) const noexcept {
  const std::less<const void*> before;
  return !before(memory, pages_.data()) && before(memory, pages_.data() + used_);
}

void* SessionMemory::reallocate(void* memory, std::size_t size) noexcept {
  if (void* taken = memory ? nullptr : take(size)) return taken;
  if (!holds(memory)) return std::realloc(memory, size);
  // Its old size is not known, and copying what lies behind it does no harm.
  const std::size_t at_most = (pages_.data() + used_ - static_cast<Word*>(memory)) * sizeof(Word);
  void* moved = std::malloc(size);
  if (moved) std::memcpy(moved, memory, std::min(size, at_most));
  return moved;
}

void SessionMemory::pack() {
  const auto is_zero = [](Word word) { return word == 0; };
  std::vector<Word> runs;
  const auto end = pages_.begin() + static_cast<std::ptrdiff_t>(used_);
  for (auto next = pages_.begin(); (next = std::find_if_not(next, end, is_zero)) != end;) {
    const auto run_end = std::find_if(next, end, is_zero);
    runs.push_back(static_cast<Word>(next - pages_.begin()) << 32U |
                   static_cast<Word>(run_end - next));
    runs.insert(runs.end(), next, run_end);
    next = run_end;
  }
  packed_.assign(runs.begin(), runs.end());
  discard(pages_);
}

void SessionMemory::unpack() noexcept {
  for (std::span<const Word> rest = packed_; !rest.empty();) {
    const std::span<const Word> run = rest.subspan(1, rest.front() & UINT32_MAX);
    std::ranges::copy(run, &pages_[rest.front() >> 32U]);
    rest = rest.subspan(1 + run.size());
  }
  packed_ = std::vector<Word>();
}

}  // namespace weft::http2
