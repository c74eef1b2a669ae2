#include "client/http2_pool.hpp"

#include "client/http2_connection.hpp"

namespace weft::client {

Http2Pool::~Http2Pool() {
  for (const auto& weak : connections_) {
    if (const auto connection = weak.lock()) connection->close_when_idle();
  }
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
  std::erase_if(connections_, [](const auto& weak) {
    const auto connection = weak.lock();
    return !connection || !connection->accepting();
  });
  shard.known = connections_;
  return shard.try_begin_request();
}

void Http2Pool::add(const std::shared_ptr<http2::ClientConnection>& connection) {
  const std::scoped_lock lock(lock_);
  connections_.push_back(connection);
}

}  // namespace weft::client
