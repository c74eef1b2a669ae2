#include "client/retry_policy.hpp"

namespace weft::client {

bool RetryPolicy::allows(const Setback& setback, Tries& tries, bool has_other_address,
                         int in_flight) noexcept {
  constexpr unsigned most_unprocessed = 10;
  if (setback.kind == Setback::Kind::unprocessed) return ++tries.unprocessed <= most_unprocessed;
  const bool is_safe = tries.idempotent || options_.any_method;
  const bool is_named_code = std::ranges::count(options_.on_codes, setback.code) > 0;
  // It costs the server a connection, and so cannot become a storm.
  if (setback.kind == Setback::Kind::stale && (is_safe || is_named_code) && ++tries.stale == 1)
    return true;
  if (!is_named_code && !(is_safe && is_wanted(setback, has_other_address))) return false;
  if (tries.retries >= options_.attempts) return false;
  // An address may die with calls that have not earned their retries yet. Later calls pay for
  // those.
  const bool broke = setback.kind == Setback::Kind::reset || setback.kind == Setback::Kind::stale;
  const int overdraft = broke && has_other_address ? in_flight / 2 * price : 0;
  for (int credit = credit_; credit + overdraft >= price;) {
    if (!credit_.compare_exchange_weak(credit, credit - price)) continue;
    ++tries.retries;
    return true;
  }
  return false;
}

bool RetryPolicy::is_wanted(const Setback& setback, bool has_other_address) const noexcept {
  if (setback.kind == Setback::Kind::reply)
    return std::ranges::count(options_.on_statuses, setback.status) > 0;
  if (setback.kind == Setback::Kind::timeout) return options_.on_timeout;
  return options_.on_reset || has_other_address;
}

}  // namespace weft::client
