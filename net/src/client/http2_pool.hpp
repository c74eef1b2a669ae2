#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "client/transport.hpp"
#include "weft/metrics/per_processor.hpp"

namespace weft::http2 {
class ClientConnection;
}

namespace weft::client {

/// The HTTP/2 connections to one address. Any processor may use any of them, so that another is
/// opened only when all are full, and each processor has its own list of those that it knows.
class Http2Pool {
 public:
  Http2Pool() = default;
  Http2Pool(const Http2Pool&) = delete;
  Http2Pool& operator=(const Http2Pool&) = delete;
  ~Http2Pool();

  /// Null if no connection has room.
  std::unique_ptr<Transport> try_begin_request();
  void add(const std::shared_ptr<http2::ClientConnection>& connection);

 private:
  struct Shard {
    std::unique_ptr<Transport> try_begin_request() const;

    std::mutex lock;  // Guards the rest.
    std::vector<std::weak_ptr<http2::ClientConnection>> known;
  };

  PerProcessor<Shard> shards_;
  std::mutex lock_;  // Guards the rest, and is taken after a shard's.
  // Weak, so that one that has ended frees its socket at once. Until then its task keeps it.
  std::vector<std::weak_ptr<http2::ClientConnection>> connections_;
};

}  // namespace weft::client
