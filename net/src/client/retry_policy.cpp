#include "client/retry_policy.hpp"

namespace weft::client {

bool RetryPolicy::allows(const Setback& setback, Tries& tries, bool has_other_address) noexcept {
  constexpr unsigned most_unprocessed = 10;
  if (setback.kind == Setback::Kind::unprocessed) return ++tries.unprocessed <= most_unprocessed;
  const bool is_safe = tries.idempotent || options_.any_method;
  const bool is_named_code = std::ranges::count(options_.on_codes, setback.code) > 0;
  // It costs the server a connection, and so cannot become a storm.
  if (setback.kind == Setback::Kind::stale && (is_safe || is_named_code) && ++tries.stale == 1)
    return true;
  if (!is_named_code && !(is_safe && is_wanted(setback, has_other_address))) return false;
  if (tries.retries >= options_.attempts) return false;
  for (int credit = credit_; credit >= price;) {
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
