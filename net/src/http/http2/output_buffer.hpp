#pragma once

#include <array>

#include "http/byte_buffer.hpp"
#include "weft/http/reused_buffer.hpp"
#include "weft/net/socket.hpp"

namespace weft::http2 {

/// A connection's frames on their way to the socket.
class OutputBuffer {
 public:
  [[nodiscard]] http::ByteBuffer& bytes() noexcept { return bytes_; }

  /// False if the socket has no room for all of it. `wrote` is set if it took any.
  bool flush(net::Socket& socket, bool& wrote) {
    while (sent_ < bytes_.size()) {
      const std::size_t size = socket.try_write(std::array{bytes_.view().substr(sent_)});
      if (size == 0) break;
      sent_ += size;
      wrote = true;
    }
    if (sent_ < bytes_.size()) {
      charge_.resize(bytes_.capacity());
      return false;
    }
    bytes_.clear();
    sent_ = 0;
    charge_.clear();
    if (!spare_charge_.try_resize(bytes_.capacity())) release();
    return socket.try_flush();
  }

  /// It must be empty.
  void release() noexcept {
    bytes_ = {};
    spare_charge_.clear();
  }

 private:
  http::ByteBuffer bytes_;
  std::size_t sent_ = 0;
  net::Charge charge_;
  net::Charge spare_charge_ = http::spare_buffer_charge();
};

}  // namespace weft::http2
