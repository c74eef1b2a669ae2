#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "weft/http/breaker.hpp"

namespace weft::client {

/// What calls and checks have shown of one address. While calls succeed, they only read it.
class AddressHealth {
 public:
  using Outcome = CircuitBreaker::Outcome;
  using Ticket = CircuitBreaker::Ticket;

  /// Best first. An address is used only if none stands better, so the last one always is.
  enum class Standing { good, ejected, fails_checks, unreachable };

  explicit AddressHealth(CircuitBreaker::Options options) noexcept
      : breaker_(options), healthy_ticket_(breaker_.admit().value_or(in_doubt)) {}

  [[nodiscard]] Standing standing(TimePoint now) const noexcept {
    if (unreachable_ && now < avoided_until_.load()) return Standing::unreachable;
    if (fails_checks_) return Standing::fails_checks;
    return now < ejected_until_.load() ? Standing::ejected : Standing::good;
  }
  [[nodiscard]] bool is_available(TimePoint now) noexcept {
    return standing(now) == Standing::good && !unreachable_ && !breaker_is_open(now);
  }

  // As those of CircuitBreaker.

  std::optional<Ticket> admit(TimePoint now) noexcept;
  bool report(Ticket ticket, Outcome outcome, TimePoint now) noexcept;
  bool breaker_is_open(TimePoint now) noexcept {
    return healthy_ticket_.load() == in_doubt && breaker_.is_open(now);
  }

  // Connecting.

  void note_failed_connect(TimePoint now) noexcept;
  /// By a new connection, or by a reply on an old one.
  void note_reached() noexcept {
    if (unreachable_) unreachable_ = false;
  }
  /// While one call finds out whether an unreachable address is back, the others keep away.
  void note_chosen(TimePoint now, Duration connect_timeout) noexcept {
    if (unreachable_) avoided_until_ = after(connect_timeout, now);
  }

  // Replies.

  void note_success() noexcept {
    if (failure_rate_ > 0) note_reply(false, {});
  }
  void note_failure(TimePoint now) noexcept { note_reply(true, now); }
  /// Over about the last eight calls.
  [[nodiscard]] float failure_rate() const noexcept { return failure_rate_; }
  /// Whether its last calls have failed, within a second or before an ejection that has just ended.
  [[nodiscard]] bool is_doubted(TimePoint now) const noexcept {
    return failure_rate_ > 0.1F && now < doubted_until_.load();
  }
  /// For 1 s, and twice as long each time that it has not recovered since, up to 30 s.
  Duration eject(TimePoint now) noexcept;

  /// It takes two failures in a row, unless it has never passed. True if its standing has changed.
  bool note_check(bool passed) noexcept;

 private:
  static constexpr Ticket in_doubt = ~Ticket{0};

  void note_reply(bool failed, TimePoint now) noexcept;

  CircuitBreaker breaker_;
  std::atomic<bool> unreachable_{false};
  std::atomic<TimePoint> avoided_until_{};

  std::mutex lock_;  // Guards the rest, though the atomics may be read without.
  /// What the breaker gives to every call while it is closed and has counted no failure. Only a
  /// failure can change that state, so other calls leave the breaker and its lock alone.
  std::atomic<Ticket> healthy_ticket_;
  std::atomic<float> failure_rate_{0};
  std::atomic<TimePoint> ejected_until_{};
  std::atomic<TimePoint> doubted_until_{};
  Duration last_ejection_{};
  std::atomic<bool> fails_checks_{false};
  bool passed_last_check_ = false;
};

}  // namespace weft::client
