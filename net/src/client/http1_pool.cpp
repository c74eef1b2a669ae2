#include "client/http1_pool.hpp"

#include <array>
#include <system_error>

#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::client {
namespace {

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

// Relaxed, as is the load: the size only says which lock is worth taking, and pairs with nothing.
void Http1Pool::Shard::note_size() noexcept { size.store(idle.size(), std::memory_order_relaxed); }

std::size_t Http1Pool::Shard::likely_size() const noexcept {
  return size.load(std::memory_order_relaxed);
}

std::optional<net::Socket> Http1Pool::Shard::take_latest() {
  const std::scoped_lock held(lock);
  if (idle.empty()) return std::nullopt;
  std::optional<net::Socket> latest(std::move(idle.back().socket));
  idle.pop_back();
  note_size();
  return latest;
}

// The first shard whose size suits, from this processor's on. Null if there is none.
template <class Predicate>
Http1Pool::Shard* Http1Pool::nearest(Predicate suits) noexcept {
  const auto shards = shards_.all();
  const std::size_t own = this_task::processor_index();
  for (std::size_t step = 0; step < shards.size(); ++step) {
    Shard& shard = shards[(own + step) & (shards.size() - 1)];
    if (suits(shard.likely_size())) return &shard;
  }
  return nullptr;
}

std::optional<net::Socket> Http1Pool::take(bool may_be_stale) {
  while (Shard* shard = nearest([](std::size_t size) { return size > 0; })) {
    std::optional<net::Socket> socket = shard->take_latest();
    if (!socket || !socket->file().is_watched()) continue;
    if ((may_be_stale && !socket->file().has_input_edge()) || is_quiet(*socket)) return socket;
  }
  return std::nullopt;
}

// A full shard overflows into the others, so that a few processors can use the whole limit.
void Http1Pool::give(net::Socket socket) noexcept {
  const TimePoint now = Clock::now();
  Shard* roomy = nearest([this](std::size_t size) { return size < most_in_shard_; });
  Shard& shard = roomy ? *roomy : shards_.local();
  const std::scoped_lock lock(shard.lock);
  if (shard.idle.size() >= most_in_shard_) shard.idle.erase(shard.idle.begin());
  try {
    if (!has_sweeper_) start_sweeper();
    shard.idle.push_back({std::move(socket), now});
  } catch (const std::exception&) {
    // It is closed instead.
  }
  shard.note_size();
}

void Http1Pool::start_sweeper() {
  if (has_sweeper_.exchange(true)) return;
  try {
    go({.name = "pool sweeper", .internal = true}, [weak = weak_from_this()] { sweep(weak); });
  } catch (...) {
    has_sweeper_ = false;
    throw;
  }
}

// Runs until the pool is empty.
void Http1Pool::sweep(const std::weak_ptr<Http1Pool>& weak) noexcept {
  for (bool stopping = false;;) {
    try {
      sleep_for(std::chrono::seconds(1));
    } catch (const Cancelled&) {
      stopping = true;
    }
    const std::shared_ptr<Http1Pool> self = weak.lock();
    if (!self) return;
    if (self->close_unwanted(stopping)) continue;
    // `give` reads the flag under its shard's lock, so it either starts a sweeper or is seen here.
    self->has_sweeper_ = false;
    if (!self->close_unwanted(stopping) || self->has_sweeper_.exchange(true)) return;
  }
}

// Those that are old, or that the server has closed. False if none is left.
bool Http1Pool::close_unwanted(bool all) noexcept {
  const TimePoint now = Clock::now();
  bool some_left = false;
  for (Shard& shard : shards_.all()) {
    const std::scoped_lock lock(shard.lock);
    std::erase_if(shard.idle, [&](Idle& idle) {
      return all || now - idle.since > longest_idle ||
             (idle.socket.file().has_input_edge() && !is_quiet(idle.socket));
    });
    shard.note_size();
    some_left = some_left || !shard.idle.empty();
  }
  return some_left;
}

}  // namespace weft::client
