#pragma once

#include <memory>

#include "weft/net/shared_limit.hpp"

namespace weft::client {

/// One socket's part of the process's descriptors, so that calls cannot take those of its ports.
class SocketPermit {
 public:
  /// What one client holds. Its sockets may outlive it.
  using Share = std::shared_ptr<net::SharedLimit::Share>;

  static Share new_share();
  /// Keeps it out of `any_client_exists`.
  static void stop_counting(const Share& share) noexcept;

  SocketPermit() = default;
  SocketPermit(SocketPermit&& other) noexcept = default;
  SocketPermit& operator=(SocketPermit&& other) noexcept {
    share_.swap(other.share_);
    return *this;
  }
  ~SocketPermit();

  [[nodiscard]] bool try_take(const Share& share) noexcept;

 private:
  Share share_;
};

}  // namespace weft::client
