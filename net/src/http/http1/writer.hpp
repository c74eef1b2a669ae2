#pragma once

#include <atomic>

#include "http/byte_buffer.hpp"
#include "weft/http/headers.hpp"
#include "weft/net/memory.hpp"
#include "weft/net/socket.hpp"

namespace weft::http1 {

/// The messages that go to one socket. Small ones are held until `flush`, to share a write.
class Writer {
 public:
  void attach(net::Socket& socket, Duration stall_timeout) noexcept;
  void detach() noexcept;
  /// Frees a large buffer. Nothing may be held.
  void shrink() noexcept;

  /// For a head.
  [[nodiscard]] http::ByteBuffer& held() noexcept { return held_; }

  /// These may flush.
  void add_bytes(std::string_view bytes) { add(bytes, {}); }
  void add_chunk(std::string_view bytes);
  void add_last_chunk(const Headers& trailers);

  /// Flushes, with part of a file. It throws `std::runtime_error` too, if the file is too short.
  void send_file(net::FilePart file);
  /// Throws `Cancelled`. Then, or if the peer has gone or stalled, the writer is `broken`.
  void flush() {
    if (!held_.empty()) write({}, {});
  }

  /// A broken writer drops what it is given. Any task may ask.
  [[nodiscard]] bool broken() const noexcept { return broken_.load(); }
  /// Whether it broke because the peer stopped reading.
  [[nodiscard]] bool stalled() const noexcept { return stalled_; }

 private:
  void add(std::string_view bytes, std::string_view suffix);
  void write(std::string_view bytes, std::string_view suffix);
  template <class Step>
  void unless_broken(Step step);

  net::Socket* socket_ = nullptr;
  Duration stall_timeout_{};
  http::ByteBuffer held_;
  net::Charge held_charge_;
  std::atomic<bool> broken_{false};
  bool stalled_ = false;
};

/// Whether Weft alone may send this field, because it frames the message or steers the connection.
bool is_framing_field(std::string_view name) noexcept;

}  // namespace weft::http1
