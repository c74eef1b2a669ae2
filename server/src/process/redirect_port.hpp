#pragma once

#include "serving/listener.hpp"
#include "serving/pipeline.hpp"

namespace weft::server {

/// A cleartext port that redirects every request to https. It must outlive the scheduler.
class RedirectPort {
 public:
  /// Takes the port, or throws `std::runtime_error`. `registry` must outlive it.
  RedirectPort(const config::Address& address, std::uint16_t https_port,
               const config::Settings& settings, Registry& registry);

  /// Takes over the limits and the access log.
  void reconfigure(const config::Settings& settings);
  /// Serves until `drain` is called or the task is cancelled, and then until no connection is left.
  void run() noexcept;
  /// Any thread may call it.
  void drain() noexcept;

  [[nodiscard]] const config::Address& address() const noexcept { return address_; }
  [[nodiscard]] Listener& listener() noexcept { return listener_; }
  [[nodiscard]] const Listener& listener() const noexcept { return listener_; }

 private:
  RedirectPort(net::Acceptor acceptor, config::Address address, std::uint16_t https_port,
               const config::Settings& settings, Registry& registry);
  std::shared_ptr<RouteTable> table_for(const config::Settings& settings);

  const config::Address address_;  // As in the settings, where the port may be 0.
  const net::Endpoint endpoint_;
  const std::uint16_t https_port_;
  Registry& registry_;
  const Routes no_program_;
  Semaphore drain_due_{0};
  Pipeline pipeline_;
  Listener listener_;
};

}  // namespace weft::server
