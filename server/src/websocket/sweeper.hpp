#pragma once

#include <list>
#include <memory>

#include "websocket/session.hpp"
#include "weft/scheduler/mutex.hpp"

namespace weft::websocket {

/// Sweeps the sessions of one route twice a second. One task that looks at all of them is cheaper
/// than a task or a timer for each. That task exists only while there are sessions.
class Sweeper : public std::enable_shared_from_this<Sweeper> {
 public:
  /// Has `session` swept until the end of the scope.
  class Entry {
   public:
    Entry(Sweeper& sweeper, Session& session);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    Sweeper& sweeper_;
    std::list<Session*>::iterator position_;
  };

 private:
  void run() noexcept;

  Mutex lock_;  // Guards the rest.
  std::list<Session*> sessions_;
  bool running_ = false;
};

}  // namespace weft::websocket
