#pragma once

#include <atomic>
#include <cstdint>

#include "weft/http/codec.hpp"
#include "weft/http/head_hook.hpp"
#include "weft/http/response.hpp"
#include "weft/scheduler/detail/spin_lock.hpp"

namespace weft::http {

class Protocol;

/// A handler that is stuck past its deadline is *preempted*: another task replies in its place, and
/// what the handler sends later is dropped. This decides which of the two replies.
class Preemption {
 public:
  // For the handler's task.

  /// Notes the reply's headers and hooks so far, for the substitute.
  void allow(const Response& response, HeadHooks hooks);
  [[nodiscard]] bool allowed() const noexcept { return allowed_; }
  /// False if the handler has been preempted.
  [[nodiscard]] bool claim_reply() noexcept {
    Replier before = Replier::nobody;
    return !allowed_ || replier_.compare_exchange_strong(before, Replier::handler) ||
           before == Replier::handler;
  }
  [[nodiscard]] bool happened() const noexcept {
    return allowed_ && replier_.load() == Replier::substitute;
  }
  /// Of the substitute.
  [[nodiscard]] int status() const noexcept { return status_; }
  [[nodiscard]] std::uint64_t bytes_sent() const noexcept { return bytes_sent_; }
  void reset() noexcept;

  /// For the other task. It does nothing if the reply has begun.
  void preempt(const RequestHead& head, Codec& codec, const Protocol& protocol);

 private:
  enum class Replier : std::uint8_t { nobody, handler, substitute };

  bool allowed_ = false;
  std::atomic<Replier> replier_{Replier::nobody};
  int status_ = 0;
  std::uint64_t bytes_sent_ = 0;
  detail::SpinLock lock_;  // Guards the rest.
  Headers headers_;
  HeadHooks hooks_;
};

}  // namespace weft::http
