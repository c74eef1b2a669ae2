#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "client/transport.hpp"
#include "weft/net/socket.hpp"
#include "weft/scheduler/semaphore.hpp"

namespace weft::http2 {
class ClientConnection;
}

namespace weft::client {

/// An endpoint as it was given.
struct Origin {
  /// Throws `std::invalid_argument`.
  static Origin parse(std::string_view endpoint);

  bool secure = false;
  std::string host;
  std::uint16_t port = 0;
  std::string authority;
};

/// One address of an origin, and the connections to it.
class Backend : public std::enable_shared_from_this<Backend> {
 public:
  /// The arguments outlive its use.
  Backend(const Origin& of, const net::Endpoint& at, const ClientOptions& options,
          const std::optional<net::TlsContext>& tls)
      : origin(of), address(at), breaker(options.breaker), options_(options), tls_(tls) {}
  ~Backend();

  /// On a pooled connection unless `fresh`, or else on a new one. If it throws, nothing was sent.
  std::unique_ptr<Transport> begin_request(bool idempotent, bool fresh);
  void give_back(net::Socket socket) noexcept;

  /// For a message.
  [[nodiscard]] std::string describe() const;

  const Origin& origin;
  const net::Endpoint address;
  CircuitBreaker breaker;
  std::atomic<int> in_flight{0};
  /// Others are preferred until then, because it could not be reached.
  std::atomic<TimePoint> avoided_until{};

 private:
  struct Idle {
    net::Socket socket;
    TimePoint since;
  };

  static void sweep(const std::weak_ptr<Backend>& weak) noexcept;
  net::Socket connect();
  std::optional<net::Socket> take_idle(bool idempotent);
  std::unique_ptr<Transport> begin_on_open_http2();
  std::unique_ptr<Transport> begin_on_http2();

  const ClientOptions& options_;
  const std::optional<net::TlsContext>& tls_;
  Semaphore connecting_{1};  // So that a burst of calls opens one HTTP/2 connection.
  std::mutex lock_;          // Guards the rest.
  std::deque<Idle> idle_;    // Oldest first.
  bool sweeping_ = false;
  std::vector<std::shared_ptr<http2::ClientConnection>> multiplexed_;
};

}  // namespace weft::client
