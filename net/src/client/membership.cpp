#include "client/membership.hpp"

#include <algorithm>

#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::client {
namespace {

constexpr Duration pause_after_failed_look_up = std::chrono::seconds(1);

}  // namespace

Membership::Snapshot Membership::current() {
  Shard& shard = shards_.local();
  if (const std::scoped_lock shard_lock(shard.lock); shard.snapshot) return shard.snapshot;
  const std::scoped_lock lock(lock_);
  Snapshot copy = std::make_shared<const Backends>(backends_);
  const std::scoped_lock shard_lock(shard.lock);
  if (!shard.snapshot) shard.snapshot = copy;
  return copy;
}

void Membership::refresh(std::shared_ptr<void> owner, TimePoint now) {
  const std::scoped_lock lock(lock_);
  if (!is_stale(now)) return;
  go({.name = "dns", .internal = true}, [this, owner = std::move(owner)] { look_up(); });
  looking_up_ = true;
  stale_at_ = never;
}

void Membership::await_refresh(Duration timeout) {
  std::unique_lock lock(lock_);
  if (!looked_up_.wait_for(lock, timeout, [this] { return !looking_up_; })) {
    throw CallError(504,
                    "looking up " + sources_.front().origin.host + " took longer than the timeout");
  }
  if (backends_.empty()) throw CallError(503, failure_);
}

void Membership::look_up() noexcept {
  const Snapshot before = current();  // It also keeps those that leave from ending under a lock.
  Backends found;
  std::string failure;
  Duration valid_for = Duration::max();
  for (const auto& [origin, discovery] : sources_) {
    std::optional<Discovery::Answer> answer;
    try {
      answer = discovery->look_up();
    } catch (const std::exception& error) {
      failure = error.what();  // The addresses that it had are still the best guess.
    } catch (const Cancelled& cancelled) {
      failure = cancelled.what();
    }
    valid_for = std::min(valid_for, answer ? answer->valid_for : pause_after_failed_look_up);
    for (const std::shared_ptr<Backend>& known : *before) {
      if (&known->origin != &origin) continue;
      if (!answer || std::erase(answer->addresses, known->address) > 0) found.push_back(known);
    }
    if (!answer) continue;
    for (const net::Endpoint& added : answer->addresses) {
      found.push_back(make_backend_(origin, added));
    }
  }
  const std::scoped_lock lock(lock_);
  if (found != backends_) publish(std::move(found));
  stale_at_ = this_task::cancelled() ? TimePoint{} : after(valid_for);
  failure_ = std::move(failure);
  looking_up_ = false;
  looked_up_.notify_all();
}

// Needs the lock. Old snapshots go at once, or an idle processor would keep a backend that has
// left.
void Membership::publish(Backends backends) noexcept {
  backends_ = std::move(backends);
  has_several_ = backends_.size() > 1;
  for (Shard& shard : shards_.all()) {
    Snapshot old;  // Destroyed once the shard's lock is free.
    const std::scoped_lock shard_lock(shard.lock);
    old.swap(shard.snapshot);
  }
}

}  // namespace weft::client
