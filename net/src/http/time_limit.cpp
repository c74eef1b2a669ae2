#include "weft/http/time_limit.hpp"

#include <mutex>

namespace weft::http {
namespace {

/// Has no wire. It only shapes a reply.
class BlankExchange final : public Exchange {
  std::string_view receive() override { return {}; }
  bool send(const ReplyPart& /*part*/) override { return true; }
  void send_instead(const Response& /*substitute*/) override {}
  void abort() noexcept override {}
  [[nodiscard]] bool client_gone() const noexcept override { return false; }
  void cancel_task_on_disconnect(bool /*cancel*/) noexcept override {}
};

}  // namespace

TimeLimit::TimeLimit(Exchange& exchange, TimePoint due)
    : exchange_(exchange.allow_preemption()),
      deadline_(due),
      watchdog_([this] { watch(); }, Standby::Trigger::stuck) {}

void TimeLimit::watch() {
  // A handler that can answer for itself does, so it gets a moment to wake.
  constexpr Duration pause = std::chrono::milliseconds(2);
  for (TimePoint next = after(pause, due_); !ended_.try_acquire_until(next); next = after(pause)) {
    if (watchdog_.owner_is_shielded()) continue;
    try {
      return exchange_.preempt();
    } catch (const std::bad_alloc&) {
      return;  // The handler answers when it can.
    }
  }
}

Exchange& Exchange::allow_preemption() {
  if (response.started()) replier_ = Replier::handler;
  Headers copy = response.headers();
  const std::scoped_lock lock(headers_lock_);
  std::swap(headers_for_substitute_, copy);
  if (!may_be_preempted_) may_be_preempted_ = true;
  return *this;
}

void Exchange::preempt() {
  BlankExchange blank;
  {
    const std::scoped_lock lock(headers_lock_);
    std::swap(blank.response.headers(), headers_for_substitute_);
  }
  reply_too_late(blank);
  Replier before = Replier::nobody;
  if (!replier_.compare_exchange_strong(before, Replier::substitute)) return;
  substitute_size_ = head.method == "HEAD" ? 0 : blank.response.body().size();
  send_instead(blank.response);
}

}  // namespace weft::http
