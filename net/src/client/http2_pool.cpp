#include "client/http2_pool.hpp"

#include "client/http2_connection.hpp"

namespace weft::client {

Http2Pool::~Http2Pool() {
  for (const auto& connection : connections_) connection->close_when_idle();
}

std::unique_ptr<Transport> Http2Pool::Shard::try_begin_request() const {
  for (const auto& weak : known) {
    const std::shared_ptr<http2::ClientConnection> connection = weak.lock();
    if (!connection) continue;
    if (std::unique_ptr<Transport> transport = connection->try_begin_request()) return transport;
  }
  return nullptr;
}

std::unique_ptr<Transport> Http2Pool::try_begin_request() {
  Shard& shard = shards_.local();
  const std::scoped_lock shard_lock(shard.lock);
  if (std::unique_ptr<Transport> transport = shard.try_begin_request()) return transport;
  const std::scoped_lock lock(lock_);
  std::erase_if(connections_, [](const auto& connection) { return !connection->accepting(); });
  shard.known.assign(connections_.begin(), connections_.end());
  return shard.try_begin_request();
}

void Http2Pool::add(std::shared_ptr<http2::ClientConnection> connection) {
  const std::scoped_lock lock(lock_);
  connections_.push_back(std::move(connection));
}

}  // namespace weft::client
