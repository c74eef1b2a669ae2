#pragma once

#include <malloc.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>

namespace weft::http2 {

/// Keeps one owner's small freed blocks for its next allocations. nghttp2 makes a handful for each
/// stream, in bursts that are too large for malloc's own caches. All blocks are malloc's.
class FreeLists {
 public:
  FreeLists() = default;
  FreeLists(const FreeLists&) = delete;
  FreeLists& operator=(const FreeLists&) = delete;
  ~FreeLists() { clear(); }

  void* allocate(std::size_t size) noexcept {
    const std::size_t index = (size + step - 1) / step;
    if (index >= lists_.size()) return std::malloc(size);
    if (!lists_[index]) return std::malloc(index * step);
    kept_ -= index * step;
    return std::exchange(lists_[index], lists_[index]->next);
  }

  void free(void* memory) noexcept {
    const std::size_t index = malloc_usable_size(memory) / step;
    if (index == 0 || index >= lists_.size() || kept_ > most_kept) return std::free(memory);
    kept_ += index * step;
    lists_[index] = new (memory) Node{lists_[index]};
  }

  void clear() noexcept {
    for (Node*& list : lists_) {
      while (list) std::free(std::exchange(list, list->next));
    }
    kept_ = 0;
  }

  [[nodiscard]] std::size_t memory() const noexcept { return kept_; }

 private:
  struct Node {
    Node* next;
  };

  static constexpr std::size_t step = 32;
  static constexpr std::size_t most_kept = 32 * 1024;

  std::array<Node*, 17> lists_{};
  std::size_t kept_ = 0;
};

}  // namespace weft::http2
