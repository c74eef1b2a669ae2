#include "client/backend.hpp"

#include <array>
#include <system_error>

#include "client/http1_request.hpp"
#include "client/http2_connection.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::client {
namespace {

constexpr std::size_t most_idle = 1024;
constexpr Duration longest_idle = std::chrono::seconds(30);

// Whatever a server sends unasked is the end of the connection.
bool is_quiet(net::Socket& socket) noexcept {
  try {
    std::array<char, 1> byte;
    return !socket.try_read(byte);
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

Backend::~Backend() {
  for (const auto& connection : multiplexed_) connection->close_when_idle();
}

std::string Backend::describe() const {
  return origin.authority == address.to_string() ? origin.authority
                                                 : origin.authority + " at " + address.to_string();
}

std::unique_ptr<Transport> Backend::begin_request(bool idempotent, bool fresh) {
  if (options_.protocol == ClientOptions::Protocol::http2) return begin_on_http2();
  std::optional<net::Socket> pooled = fresh ? std::nullopt : take_idle(idempotent);
  const bool reused = pooled.has_value();
  return http1::begin_request(reused ? std::move(*pooled) : connect(), reused, *this);
}

net::Socket Backend::connect() {
  const auto failure = [this](int status, std::string_view cause) {
    avoided_until = after(std::chrono::seconds(2));
    return CallError(status, describe() + ": " + std::string(cause));
  };
  try {
    const Deadline deadline(options_.connect_timeout);
    net::Socket socket = net::Socket::connect(address);
    socket.probe_when_silent();
    if (!origin.secure) return socket;
    socket.connect_tls(*tls_, options_.server_name.empty() ? origin.host : options_.server_name);
    if (options_.protocol == ClientOptions::Protocol::http2 && !socket.tls()->chose_http2) {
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

std::optional<net::Socket> Backend::take_idle(bool idempotent) {
  for (;;) {
    std::unique_lock lock(lock_);
    if (idle_.empty()) return std::nullopt;
    Idle latest = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    const PolledFile& file = latest.socket.file();
    if (!file.is_watched()) continue;
    // A request that cannot be sent again is worth a look at what the poller may not have seen yet.
    if ((idempotent && !file.has_input_edge()) || is_quiet(latest.socket))
      return std::move(latest.socket);
  }
}

void Backend::give_back(net::Socket socket) noexcept {
  const TimePoint now = Clock::now();
  const std::scoped_lock lock(lock_);
  if (idle_.size() >= most_idle) idle_.pop_front();
  try {
    if (!sweeping_)
      go({.name = "pool sweeper", .internal = true}, [weak = weak_from_this()] { sweep(weak); });
    sweeping_ = true;
    idle_.push_back({std::move(socket), now});
  } catch (const std::exception&) {
    // It is closed instead.
  }
}

// Closes idle connections that are old, or that the server has closed, until none is left.
void Backend::sweep(const std::weak_ptr<Backend>& weak) noexcept {
  for (bool stopping = false;;) {
    try {
      sleep_for(std::chrono::seconds(1));
    } catch (const Cancelled&) {
      stopping = true;
    }
    const std::shared_ptr<Backend> self = weak.lock();
    if (!self) return;
    const std::scoped_lock lock(self->lock_);
    std::erase_if(self->idle_, [&](Idle& idle) {
      return stopping || Clock::now() - idle.since > longest_idle ||
             (idle.socket.file().has_input_edge() && !is_quiet(idle.socket));
    });
    self->sweeping_ = !self->idle_.empty();
    if (!self->sweeping_) return;
  }
}

std::unique_ptr<Transport> Backend::begin_on_open_http2() {
  const std::scoped_lock lock(lock_);
  std::erase_if(multiplexed_, [](const auto& connection) { return !connection->accepting(); });
  for (const auto& connection : multiplexed_) {
    if (std::unique_ptr<Transport> transport = connection->try_begin_request()) return transport;
  }
  return nullptr;
}

std::unique_ptr<Transport> Backend::begin_on_http2() {
  if (std::unique_ptr<Transport> transport = begin_on_open_http2()) return transport;
  const TimePoint avoided_before = avoided_until;
  connecting_.acquire();
  const std::scoped_lock turn(std::adopt_lock, connecting_);
  if (std::unique_ptr<Transport> transport = begin_on_open_http2()) return transport;
  if (avoided_until.load() != avoided_before) {
    throw CallError(502, describe() + " could not be reached just now");
  }
  const auto connection = std::make_shared<http2::ClientConnection>(connect(), options_.timeout);
  std::unique_ptr<Transport> transport = connection->try_begin_request();
  connection->start();
  const std::scoped_lock lock(lock_);
  multiplexed_.push_back(connection);
  return transport;
}

}  // namespace weft::client
