#include "client/health.hpp"

#include <algorithm>
#include <utility>

namespace weft::client {

using namespace std::chrono_literals;

std::optional<AddressHealth::Ticket> AddressHealth::admit(TimePoint now) noexcept {
  const Ticket ticket = healthy_ticket_;
  return ticket != in_doubt ? ticket : breaker_.admit(now);
}

bool AddressHealth::report(Ticket ticket, Outcome outcome, TimePoint now) noexcept {
  if (outcome != Outcome::failure && healthy_ticket_.load() != in_doubt) return false;
  const std::scoped_lock lock(lock_);
  if (outcome == Outcome::failure) healthy_ticket_ = in_doubt;
  const bool opens = breaker_.report(ticket, outcome, now);
  // A success has reset the count unless its ticket is from before the breaker last opened.
  if (outcome == Outcome::success && !breaker_.is_open(TimePoint::min()) &&
      breaker_.admit(now) == ticket) {
    healthy_ticket_ = ticket;
  }
  return opens;
}

void AddressHealth::note_failed_connect(TimePoint now) noexcept {
  avoided_until_ = now + 1s;
  unreachable_ = true;
}

void AddressHealth::note_reply(bool failed, TimePoint now) noexcept {
  constexpr float weight = 1.F / 8;
  constexpr float recovered = 0.01F;
  const std::scoped_lock lock(lock_);
  const float rate = failure_rate_ * (1 - weight) + (failed ? weight : 0);
  failure_rate_ = rate < recovered ? 0 : rate;
  if (rate < recovered) last_ejection_ = {};
  if (failed) doubted_until_ = std::max(doubted_until_.load(), now + 1s);
}

Duration AddressHealth::eject(TimePoint now) noexcept {
  const std::scoped_lock lock(lock_);
  last_ejection_ = std::clamp<Duration>(2 * last_ejection_, 1s, 30s);
  ejected_until_ = now + last_ejection_;
  doubted_until_ = now + last_ejection_ + 1s;
  return last_ejection_;
}

bool AddressHealth::note_check(bool passed) noexcept {
  const std::scoped_lock lock(lock_);
  const bool fails = !std::exchange(passed_last_check_, passed) && !passed;
  return fails_checks_.exchange(fails) != fails;
}

}  // namespace weft::client
