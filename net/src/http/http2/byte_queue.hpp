#pragma once

#include <algorithm>
#include <list>
#include <string>
#include <string_view>

namespace weft::http2 {

/// Bytes that have come and are not read yet. They lie in chunks, so none is ever copied twice.
class ByteQueue {
 public:
  void append(std::string_view bytes) {
    constexpr std::size_t worth_keeping = 4 * 1024;
    constexpr std::size_t largest_chunk = 64 * 1024;
    if (last_.size() + bytes.size() > last_.capacity() && last_.size() >= worth_keeping) {
      full_.emplace_back().swap(last_);
      full_memory_ += full_.back().capacity();
      last_.reserve(std::clamp(2 * size_, bytes.size(), std::max(largest_chunk, bytes.size())));
    }
    last_ += bytes;
    size_ += bytes.size();
  }

  /// Moves the oldest chunk into `piece`, which must be empty.
  void pop(std::string& piece) noexcept {
    piece.swap(full_.empty() ? last_ : full_.front());
    size_ -= piece.size();
    if (full_.empty()) return;
    full_memory_ -= piece.capacity();
    full_.pop_front();
  }

  void clear() noexcept {
    full_.clear();
    recycle(last_);
    size_ = full_memory_ = 0;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t memory() const noexcept { return full_memory_ + last_.capacity(); }

  /// Empties `chunk`, and frees it unless it is as small as most messages.
  static void recycle(std::string& chunk) noexcept {
    chunk.clear();
    if (chunk.capacity() > 1024) chunk.shrink_to_fit();
  }

 private:
  std::list<std::string> full_;
  std::string last_;
  std::size_t size_ = 0;
  std::size_t full_memory_ = 0;
};

}  // namespace weft::http2
