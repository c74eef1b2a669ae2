#include "client/health.hpp"

#include <algorithm>
#include <cmath>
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

// The evidence is a cumulative sum (Page's test) of how much likelier each outcome is if the
// address fails half of the calls that its peers would serve, than if it is like them.
void AddressHealth::note_reply(bool failed, float peers_rate) noexcept {
  constexpr float least_rate =
      0.004F;  // With sound peers, three failures in a row are then enough.
  const float usual = std::max(peers_rate, least_rate);
  const float step = std::log(failed ? (1 + usual) / 2 / usual : 0.5F);
  const std::scoped_lock lock(lock_);
  evidence_ = std::clamp(evidence_ + step, 0.F, enough_evidence);
  if (evidence_ == 0) last_ejection_ = {};
  const float outcome = failed ? 1 : 0;
  short_rate_ = short_rate_ + (outcome - short_rate_) / 8;
  long_rate_ = long_rate_ + (outcome - long_rate_) / 64;
  if (long_rate_ < least_rate) short_rate_ = long_rate_ = 0;
}

void AddressHealth::note_refusal(TimePoint now) noexcept {
  const std::scoped_lock lock(lock_);
  if (refusals_in_a_row_ < 2) ++refusals_in_a_row_;
  doubted_until_ = std::max(doubted_until_.load(), now + 1s);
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
