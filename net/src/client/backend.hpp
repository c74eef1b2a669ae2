#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "client/health.hpp"
#include "client/http1_pool.hpp"
#include "client/http2_pool.hpp"
#include "client/origin.hpp"
#include "client/transport.hpp"
#include "weft/net/socket.hpp"
#include "weft/scheduler/semaphore.hpp"

namespace weft::client {

/// One address of an origin, and the connections to it.
class Backend {
 public:
  /// The arguments outlive its use.
  Backend(const Origin& of, const net::Endpoint& at, const ClientOptions& options,
          const std::optional<net::TlsContext>& tls);

  /// On a pooled connection unless `fresh`, or else on a new one. If it throws, nothing was sent.
  std::unique_ptr<Transport> begin_request(bool idempotent, bool fresh);
  void give_back(net::Socket socket) noexcept { http1_->give(std::move(socket)); }

  /// For a message.
  [[nodiscard]] std::string describe() const;

  const Origin& origin;
  const net::Endpoint address;
  AddressHealth health;

 private:
  net::Socket connect();
  std::unique_ptr<Transport> begin_on_http2();

  const ClientOptions& options_;
  const std::optional<net::TlsContext>& tls_;
  // Only the one for its protocol exists.
  std::shared_ptr<Http1Pool> http1_;
  std::unique_ptr<Http2Pool> http2_;
  Semaphore connecting_{1};  // So that a burst of calls opens one HTTP/2 connection.

 public:
  alignas(64) std::atomic<int> in_flight{0};  // Every call writes it, and only reads the rest.
};

using Backends = std::vector<std::shared_ptr<Backend>>;

}  // namespace weft::client
