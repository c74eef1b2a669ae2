#include "client/backend.hpp"

#include <stdexcept>

#include "client/http1_request.hpp"
#include "client/http2_connection.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::client {

Backend::Backend(const Origin& of, const net::Endpoint& at, const ClientOptions& options,
                 const std::optional<net::TlsContext>& tls)
    : origin(of), address(at), health(options.breaker), options_(options), tls_(tls) {
  if (options.protocol == ClientOptions::Protocol::http2) {
    http2_ = std::make_unique<Http2Pool>();
  } else {
    http1_ = std::make_shared<Http1Pool>();
  }
}

std::string Backend::describe() const {
  return origin.authority == address.to_string() ? origin.authority
                                                 : origin.authority + " at " + address.to_string();
}

std::unique_ptr<Transport> Backend::begin_request(bool idempotent, bool fresh) {
  if (http2_) return begin_on_http2();
  // A request that cannot be sent again is worth a look at what the poller may not have seen yet.
  std::optional<net::Socket> pooled = fresh ? std::nullopt : http1_->take(idempotent);
  const bool reused = pooled.has_value();
  return http1::begin_request(reused ? std::move(*pooled) : connect(), reused, *this);
}

net::Socket Backend::connect() {
  const auto failure = [this](int status, std::string_view cause) {
    health.note_failed_connect(Clock::now());
    return CallError(status, describe() + ": " + std::string(cause));
  };
  try {
    const Deadline deadline(options_.connect_timeout);
    net::Socket socket = net::Socket::connect(address);
    socket.probe_when_silent();
    if (!origin.secure) return socket;
    socket.connect_tls(*tls_, options_.server_name.empty() ? origin.host : options_.server_name);
    if (http2_ && !socket.tls()->chose_http2) {
      throw std::runtime_error("it does not offer HTTP/2");
    }
    return socket;
  } catch (const Cancelled&) {
    this_task::throw_if_cancelled();
    throw failure(504, "no connection within the connect timeout");
  } catch (const std::runtime_error& error) {
    throw failure(502, error.what());
  }
}

std::unique_ptr<Transport> Backend::begin_on_http2() {
  if (std::unique_ptr<Transport> transport = http2_->try_begin_request()) return transport;
  const TimePoint avoided_before = health.avoided_until();
  connecting_.acquire();
  const std::scoped_lock turn(std::adopt_lock, connecting_);
  if (std::unique_ptr<Transport> transport = http2_->try_begin_request()) return transport;
  if (health.avoided_until() != avoided_before) {
    throw CallError(502, describe() + " could not be reached just now");
  }
  const auto connection = std::make_shared<http2::ClientConnection>(connect(), options_.timeout);
  std::unique_ptr<Transport> transport = connection->try_begin_request();
  connection->start();
  http2_->add(connection);
  return transport;
}

}  // namespace weft::client
