#pragma once

#include <memory>
#include <span>

#include "socket/page_pool.hpp"
#include "weft/net/memory.hpp"
#include "weft/net/socket.hpp"

namespace weft::net {

inline std::string_view as_text(std::span<const char> bytes) noexcept {
  return {bytes.data(), bytes.size()};
}

/// Room for one read, which its user holds only while there are bytes in it. It is large, unless
/// memory is tight. That is how a stream slows down rather than takes more.
class IoBuffer {
 public:
  IoBuffer() = default;
  IoBuffer(const IoBuffer&) = delete;
  IoBuffer& operator=(const IoBuffer&) = delete;
  ~IoBuffer() { release(); }

  /// What was in it may be gone.
  std::span<char> acquire() {
    if (charge_.budget().tight()) [[unlikely]] {
      release();
      small_ = std::make_unique_for_overwrite<char[]>(Charge::included);
      return {small_.get(), Charge::included};
    }
    if (!large_) large_ = PagePool::of<large_size>().take();
    return PagePool::bytes(large_);
  }

  /// As `Socket::try_read` and `Socket::read`. They keep the buffer only if they put bytes in it.
  std::optional<std::span<char>> try_fill(Socket& socket) {
    const std::span<char> room = acquire();
    const std::optional<std::size_t> size = socket.try_read(room);
    if (size.value_or(0) == 0) release();
    if (!size) return std::nullopt;
    return *size > 0 ? room.first(*size) : std::span<char>();
  }
  std::optional<std::span<char>> fill(Socket& socket, TimePoint timeout) {
    release();
    for (;;) {
      const bool in_time = socket.await_input(timeout);
      // Input that came while this process was too busy to poll is not the peer's delay.
      const std::optional<std::span<char>> bytes = try_fill(socket);
      if (bytes || !in_time) return bytes;
    }
  }

  /// Charges it, before a wait or a handler that may keep it for long.
  void hold() noexcept {
    if (large_) charge_.resize(large_size);
  }

  void release() noexcept {
    large_.reset();
    small_.reset();
    charge_.clear();
  }

 private:
  static constexpr std::size_t large_size = 64 * 1024;

  PagePool::Block large_;
  std::unique_ptr<char[]> small_;
  Charge charge_;
};

}  // namespace weft::net
