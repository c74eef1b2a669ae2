#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "weft/http/codec.hpp"

namespace weft::http {

/// The time from when a server stops taking work until its last request has ended.
class Drain {
 public:
  /// One request's wish to be cancelled then. It must not outlive its codec's request.
  class Watch {
   public:
    Watch(Drain& drain, Codec& codec);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    Drain& drain_;
    std::list<Codec*>::iterator entry_;
  };

  /// Any thread may call these.
  void begin() noexcept;
  [[nodiscard]] bool begun() const noexcept { return begun_.load(); }

 private:
  std::atomic<bool> begun_{false};
  alignas(64) std::mutex lock_;  // Guards the rest, and changes of `begun_`.
  std::list<Codec*> watching_;
};

}  // namespace weft::http
