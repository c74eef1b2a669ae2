#include "http/http2/session_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>

namespace weft::http2 {

SessionMemory::SessionMemory()
    : block_(net::PagePool::of<block_size>().take()),
      pages_(reinterpret_cast<Word*>(block_.get()), block_size / sizeof(Word)) {}

// So that the next session finds zeros.
SessionMemory::~SessionMemory() { net::PagePool::discard(net::PagePool::bytes(block_)); }

nghttp2_mem SessionMemory::allocator() noexcept {
  static constexpr auto of = [](void* self) { return static_cast<SessionMemory*>(self); };
  return {.mem_user_data = this,
          .malloc =
              [](std::size_t size, void* self) {
                void* memory = of(self)->take(size);
                return memory ? memory : of(self)->heap_.allocate(size);
              },
          .free =
              [](void* memory, void* self) {
                if (memory && !of(self)->holds(memory)) of(self)->heap_.free(memory);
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
  heap_.clear();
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
  net::PagePool::discard(net::PagePool::bytes(block_));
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
