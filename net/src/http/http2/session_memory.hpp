#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <span>
#include <vector>

#include "http/http2/free_lists.hpp"
#include "socket/page_pool.hpp"

namespace weft::http2 {

/// The allocator of one nghttp2 session. A new session takes about 26 KiB for tables and buffers,
/// which are mostly zeros. They go into pages of their own, so that an idle connection can keep the
/// few other words and give the pages back.
class SessionMemory {
 public:
  SessionMemory();
  SessionMemory(const SessionMemory&) = delete;
  SessionMemory& operator=(const SessionMemory&) = delete;
  ~SessionMemory();

  [[nodiscard]] nghttp2_mem allocator() noexcept;
  /// Once the session has been made. What it allocates from now on comes from the heap.
  void seal() noexcept { sealed_ = true; }

  /// What it keeps of the heap for later allocations.
  [[nodiscard]] std::size_t spare() const noexcept { return heap_.memory(); }

  /// The session must not be touched between these two.
  void pack();
  void unpack() noexcept;

 private:
  using Word = std::uint64_t;
  /// No other user of `PagePool` has this size, so its blocks are always zeros.
  static constexpr std::size_t block_size = 32 * 1024;

  void* take(std::size_t size) noexcept;
  [[nodiscard]] bool holds(const void* memory) const noexcept;
  void* reallocate(void* memory, std::size_t size) noexcept;

  const net::PagePool::Block block_;
  const std::span<Word> pages_;
  std::size_t used_ = 0;  // In words.
  FreeLists heap_;
  bool sealed_ = false;
  std::vector<Word>
      packed_;  // For each run of words that are not zero: where, how many, and those.
};

}  // namespace weft::http2
