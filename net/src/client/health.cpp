#include "client/health.hpp"

namespace weft::client {

std::optional<AddressHealth::Ticket> AddressHealth::admit(TimePoint now) noexcept {
  const Ticket ticket = healthy_ticket_;
  return ticket != in_doubt ? ticket : breaker_.admit(now);
}

bool AddressHealth::report(Ticket ticket, Outcome outcome, TimePoint now) noexcept {
  if (outcome != Outcome::failure && healthy_ticket_.load() != in_doubt) return false;
  const std::scoped_lock lock(reporting_);
  if (outcome == Outcome::failure) healthy_ticket_ = in_doubt;
  const bool opens = breaker_.report(ticket, outcome, now);
  // A success has reset the count unless its ticket is from before the breaker last opened.
  if (outcome == Outcome::success && !breaker_.is_open(TimePoint::min()) &&
      breaker_.admit(now) == ticket) {
    healthy_ticket_ = ticket;
  }
  return opens;
}

}  // namespace weft::client
