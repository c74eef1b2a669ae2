#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "handlers/networks.hpp"
#include "serving/certificates.hpp"
#include "serving/connection.hpp"
#include "weft/http/service.hpp"
#include "weft/net/handshakers.hpp"
#include "weft/scheduler/semaphore.hpp"

namespace weft::server {

/// One port and its connections. It must outlive the scheduler that runs it.
class Listener {
 public:
  /// Without `certificates` it serves cleartext.
  Listener(net::Acceptor acceptor, http::Service& service, std::size_t max_connections,
           const Certificates* certificates = nullptr);

  /// Serves until the calling task is cancelled. It then stops listening, and returns when the last
  /// connection has closed.
  void run();
  /// After that cancellation, cancels the requests that remain too. Any thread may call it.
  void abandon() noexcept;

  /// For one thread. A lower limit closes no connection.
  void set_max_connections(std::size_t most) noexcept;
  /// New connections must come from `trusted` and speak the PROXY protocol, unless that is null.
  void set_proxies(std::shared_ptr<const Networks> trusted) noexcept;
  [[nodiscard]] std::size_t connections() const noexcept { return connections_.load(); }

  // For connections.

  [[nodiscard]] http::Service& service() const noexcept { return service_; }
  [[nodiscard]] std::shared_ptr<const Networks> proxies() const noexcept;
  /// Empty in cleartext.
  [[nodiscard]] std::optional<net::TlsContext> tls() const {
    return certificates_ ? certificates_->current() : std::nullopt;
  }
  [[nodiscard]] net::MemoryBudget& handshake_memory() noexcept { return handshake_memory_; }
  [[nodiscard]] net::Handshakers& handshakers() noexcept { return *handshakers_; }
  /// When it is closed if no request comes.
  [[nodiscard]] TimePoint expiry(const Connection& connection) const noexcept;
  void close(Connection& connection) noexcept;

 private:
  /// Connections are spread over these, so that closing them on many processors scales.
  struct alignas(64) Shard {
    std::mutex lock;
    detail::IntrusiveList<Connection> connections;
  };

  void accept_until_cancelled();
  void await_vacancy();
  void evict_longest_idle() noexcept;
  void accept_backlog() noexcept;
  void admit(net::Acceptor::Accepted accepted);
  void warn_rarely(std::string_view message) noexcept;
  void sweep_until_cancelled();
  TimePoint sweep() noexcept;
  Shard& shard_of(Connection& connection) noexcept;

  template <class Action>
  void for_each_connection(Action action) {
    for (Shard& shard : shards_) {
      const std::scoped_lock lock(shard.lock);
      for (Connection& open : shard.connections) action(open);
    }
  }

  net::Acceptor acceptor_;
  http::Service& service_;
  const Certificates* const certificates_;
  mutable std::mutex proxies_lock_;
  std::shared_ptr<const Networks> proxies_;
  std::ptrdiff_t max_connections_;
  TimePoint next_warning_{};  // For the task that accepts.
  std::atomic<Duration> longest_idle_{Duration::max()};
  std::atomic<TimePoint> abandoned_at_{never};
  alignas(64) std::atomic<std::size_t> connections_{0};
  Semaphore vacancies_;
  net::MemoryBudget handshake_memory_;
  net::Handshakers* handshakers_ = nullptr;  // While it runs.
  std::array<Shard, 16> shards_;
};

}  // namespace weft::server
