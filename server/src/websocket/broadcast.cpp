#include "weft/server/broadcast.hpp"

#include <mutex>

#include "weft/scheduler/task.hpp"

namespace weft {

Broadcast::Subscription::Subscription(Broadcast& broadcast, WebSocket& socket)
    : broadcast_(broadcast) {
  const std::scoped_lock lock(broadcast.lock_);
  entry_ = broadcast.subscribers_.insert(broadcast.subscribers_.end(), &socket);
}

Broadcast::Subscription::~Subscription() {
  const std::scoped_lock lock(broadcast_.lock_);
  broadcast_.subscribers_.erase(entry_);
}

void Broadcast::publish(std::string_view text) { publish(Message(std::string(text))); }

void Broadcast::publish(const Message& message) noexcept {
  const std::scoped_lock lock(lock_);
  for (WebSocket* subscriber : subscribers_) {
    subscriber->post(message);
    checkpoint();
  }
}

std::size_t Broadcast::size() const noexcept {
  const std::scoped_lock lock(lock_);
  return subscribers_.size();
}

}  // namespace weft
