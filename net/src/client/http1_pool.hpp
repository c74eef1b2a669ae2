#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "weft/metrics/per_processor.hpp"
#include "weft/net/socket.hpp"

namespace weft::client {

/// The idle HTTP/1.1 connections to one address, split by processor.
///
/// A socket stays in the epoll set of the processor that opened it. Its reply wakes the caller on
/// that processor, so the socket is nearly always given back there, and next used from there.
class Http1Pool : public std::enable_shared_from_this<Http1Pool> {
 public:
  static constexpr std::size_t most_idle = 1024;

  /// This processor's latest, or else another's, which costs less than a new connection. With
  /// `may_be_stale`, it trusts the poller to have seen whether the server has closed it.
  std::optional<net::Socket> take(bool may_be_stale);
  void give(net::Socket socket) noexcept;

 private:
  struct Idle {
    net::Socket socket;
    TimePoint since;
  };
  struct Shard {
    std::optional<net::Socket> take_latest();
    void note_size() noexcept;
    [[nodiscard]] std::size_t likely_size() const noexcept;

    std::mutex lock;         // Guards the rest, but `size` may be read without.
    std::vector<Idle> idle;  // Oldest first.
    std::atomic<std::size_t> size{0};
  };

  template <class Predicate>
  Shard* nearest(Predicate suits) noexcept;
  void start_sweeper();
  static void sweep(const std::weak_ptr<Http1Pool>& weak) noexcept;
  bool close_unwanted(bool all) noexcept;

  PerProcessor<Shard> shards_;
  const std::size_t most_in_shard_ = most_idle / shards_.all().size();
  std::atomic<bool> has_sweeper_{false};
};

}  // namespace weft::client
