// Sends one message to many WebSockets.
#pragma once

#include <cstddef>
#include <list>
#include <string_view>

#include "weft/scheduler/mutex.hpp"
#include "weft/server/websocket.hpp"

namespace weft {

/// A set of subscribers, such as a chat room. Any task or thread may call any method.
class Broadcast {
 public:
  /// Keeps a socket subscribed until the end of the scope. The `Broadcast` must outlive it.
  class [[nodiscard]] Subscription {
   public:
    Subscription(Broadcast& broadcast, WebSocket& socket);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

   private:
    Broadcast& broadcast_;
    std::list<WebSocket*>::iterator entry_;
  };

  Subscription subscribe(WebSocket& socket) { return {*this, socket}; }

  /// Posts to each subscriber, so it waits for none. All get the messages in the same order.
  void publish(std::string_view text);
  void publish(const Message& message) noexcept;

  [[nodiscard]] std::size_t size() const noexcept;

 private:
  mutable Mutex lock_;  // Guards the rest.
  std::list<WebSocket*> subscribers_;
};

}  // namespace weft
