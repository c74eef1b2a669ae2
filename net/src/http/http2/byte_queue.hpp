#pragma once

#include <list>
#include <string>
#include <string_view>

#include "socket/page_pool.hpp"

namespace weft::http2 {

/// Empties `bytes`, and frees them unless they are as few as most messages have.
inline void clear_and_shrink(std::string& bytes) noexcept {
  bytes.clear();
  if (bytes.capacity() > 1024) bytes.shrink_to_fit();
}

/// Bytes that have come and are not read yet. They lie in chunks, so none is ever copied twice.
class ByteQueue {
 public:
  /// A few bytes in a string, or more in a block.
  class Chunk {
   public:
    [[nodiscard]] std::string_view bytes() const noexcept {
      return block_ ? std::string_view(block_.get(), size_) : few_;
    }
    [[nodiscard]] std::size_t memory() const noexcept {
      return block_ ? net::PagePool::bytes(block_).size() : few_.size();
    }
    void clear() noexcept {
      block_.reset();
      clear_and_shrink(few_);
    }

   private:
    friend class ByteQueue;

    std::string few_;
    net::PagePool::Block block_;
    std::size_t size_ = 0;
  };

  void append(std::string_view bytes) {
    constexpr std::size_t few = 4 * 1024;
    if (blocks_.empty() && few_.size() + bytes.size() <= few) {
      few_ += bytes;
      size_ += bytes.size();
      return;
    }
    while (!bytes.empty()) {
      if (blocks_.empty() || blocks_.back().size_ == blocks_.back().memory()) add_block();
      Chunk& last = blocks_.back();
      const std::size_t copied =
          bytes.copy(last.block_.get() + last.size_, last.memory() - last.size_);
      bytes.remove_prefix(copied);
      last.size_ += copied;
      size_ += copied;
    }
  }

  /// Moves the oldest bytes into `chunk`, which must be clear.
  void pop(Chunk& chunk) noexcept {
    if (!few_.empty() || blocks_.empty()) {
      chunk.few_.swap(few_);
    } else {
      block_memory_ -= blocks_.front().memory();
      chunk.block_ = std::move(blocks_.front().block_);
      chunk.size_ = blocks_.front().size_;
      blocks_.pop_front();
    }
    size_ -= chunk.bytes().size();
  }

  void clear() noexcept {
    clear_and_shrink(few_);
    blocks_.clear();
    size_ = block_memory_ = 0;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t memory() const noexcept { return block_memory_ + few_.size(); }

 private:
  void add_block() {
    Chunk chunk;
    chunk.block_ =
        (size_ < 32 * 1024 ? net::PagePool::of<16 * 1024>() : net::PagePool::of<64 * 1024>())
            .take();
    block_memory_ += blocks_.emplace_back(std::move(chunk)).memory();
  }

  std::string few_;  // They come before those in the blocks.
  std::list<Chunk> blocks_;
  std::size_t size_ = 0;
  std::size_t block_memory_ = 0;
};

}  // namespace weft::http2
