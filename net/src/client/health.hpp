#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "weft/http/breaker.hpp"

namespace weft::client {

/// What calls have shown of one address. It is *ejected* while its breaker is open, and *avoided*
/// for a moment after it could not be reached. While calls succeed, they only read it.
class AddressHealth {
 public:
  using Outcome = CircuitBreaker::Outcome;
  using Ticket = CircuitBreaker::Ticket;

  explicit AddressHealth(CircuitBreaker::Options options) noexcept
      : breaker_(options), healthy_ticket_(breaker_.admit().value_or(in_doubt)) {}

  /// As those of CircuitBreaker.
  std::optional<Ticket> admit(TimePoint now) noexcept;
  bool report(Ticket ticket, Outcome outcome, TimePoint now) noexcept;
  bool is_ejected(TimePoint now) noexcept {
    return healthy_ticket_.load() == in_doubt && breaker_.is_open(now);
  }

  void note_failed_connect(TimePoint now) noexcept {
    avoided_until_ = after(std::chrono::seconds(2), now);
  }
  [[nodiscard]] TimePoint avoided_until() const noexcept { return avoided_until_.load(); }
  [[nodiscard]] bool is_avoided(TimePoint now) const noexcept { return avoided_until() > now; }

 private:
  static constexpr Ticket in_doubt = ~Ticket{0};

  CircuitBreaker breaker_;
  /// What the breaker gives to every call while it is closed and has counted no failure. Only a
  /// failure can change that state, so other calls leave the breaker and its lock alone.
  std::atomic<Ticket> healthy_ticket_;
  std::mutex reporting_;  // Keeps those two in step.
  std::atomic<TimePoint> avoided_until_{};
};

}  // namespace weft::client
