#include "weft/http/breaker.hpp"

namespace weft {

std::optional<CircuitBreaker::Ticket> CircuitBreaker::admit(TimePoint now) noexcept {
  if (options_.failures == 0) return 0;
  const std::scoped_lock lock(lock_);
  if (!open_until_) return era_;
  if (now < *open_until_) return std::nullopt;
  open_until_ = after(options_.cool_down, now);  // For the next probe, should this one never end.
  return ++era_;
}

bool CircuitBreaker::is_open(TimePoint now) noexcept {
  if (options_.failures == 0) return false;
  const std::scoped_lock lock(lock_);
  return open_until_ > now;
}

bool CircuitBreaker::report(Ticket ticket, Outcome outcome, TimePoint now) noexcept {
  if (options_.failures == 0) return false;
  const std::scoped_lock lock(lock_);
  if (ticket != era_) return false;
  if (outcome == Outcome::success) {
    failures_ = 0;
    open_until_.reset();
  } else if (open_until_) {
    open_until_ = outcome == Outcome::failure ? after(options_.cool_down, now) : now;
  } else if (outcome == Outcome::failure && ++failures_ >= options_.failures) {
    open_until_ = after(options_.cool_down, now);
    ++era_;
    return true;
  }
  return false;
}

}  // namespace weft
