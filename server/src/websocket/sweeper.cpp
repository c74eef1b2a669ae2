#include "websocket/sweeper.hpp"

namespace weft::websocket {

Sweeper::Entry::Entry(Sweeper& sweeper, Session& session) : sweeper_(sweeper) {
  const std::scoped_lock lock(sweeper.lock_);
  if (!sweeper.running_) {
    go({.name = "websocket sweeper", .internal = true},
       [kept = sweeper.shared_from_this()] { kept->run(); });
    sweeper.running_ = true;
  }
  position_ = sweeper.sessions_.insert(sweeper.sessions_.end(), &session);
}

Sweeper::Entry::~Entry() {
  const std::scoped_lock lock(sweeper_.lock_);
  sweeper_.sessions_.erase(position_);
}

void Sweeper::run() noexcept try {
  for (;;) {
    sleep_for(std::chrono::milliseconds(500));
    const std::scoped_lock lock(lock_);
    running_ = !sessions_.empty();
    if (!running_) return;
    const TimePoint now = Clock::now();
    for (Session* session : sessions_) {
      session->sweep(now);
      checkpoint();
    }
  }
} catch (const Cancelled&) {
  const std::scoped_lock lock(lock_);  // The scheduler is stopping, and a test may start another.
  running_ = false;
}

}  // namespace weft::websocket
