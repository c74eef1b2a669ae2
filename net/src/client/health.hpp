#pragma once

#include <algorithm>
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
    if (long_rate_ > 0) note_reply(false, 0);
  }
  /// `peers_rate` is how often the other addresses fail.
  void note_failure(float peers_rate) noexcept { note_reply(true, peers_rate); }
  /// The higher of that over about the last 8 calls, and that over the last 64.
  [[nodiscard]] float failure_rate() const noexcept {
    return std::max(short_rate_.load(), long_rate_.load());
  }
  /// Whether an address that is as good as its peers would fail so less than once in a million
  /// calls.
  [[nodiscard]] bool does_worse() const noexcept { return evidence_ >= enough_evidence; }

  /// For any reply that did not do the work, such as a 404 or a 429.
  void note_refusal(TimePoint now) noexcept;
  void note_served() noexcept {
    if (refusals_in_a_row_ > 0) refusals_in_a_row_ = 0;
  }
  /// Whether its last calls were refused, within a second or before an ejection that has just
  /// ended.
  [[nodiscard]] bool is_doubted(TimePoint now) const noexcept {
    return refusals_in_a_row_ >= 2 && now < doubted_until_.load();
  }
  /// For 1 s, and twice as long each time that it has not recovered since, up to 30 s.
  Duration eject(TimePoint now) noexcept;

  /// It takes two failures in a row, unless it has never passed. True if its standing has changed.
  bool note_check(bool passed) noexcept;

 private:
  static constexpr Ticket in_doubt = ~Ticket{0};
  static constexpr float enough_evidence = 14;  // The logarithm of a million.

  void note_reply(bool failed, float peers_rate) noexcept;

  CircuitBreaker breaker_;
  std::atomic<bool> unreachable_{false};
  std::atomic<TimePoint> avoided_until_{};
  std::atomic<int> refusals_in_a_row_{0};

  std::mutex lock_;  // Guards the rest, though the atomics may be read without.
  /// What the breaker gives to every call while it is closed and has counted no failure. Only a
  /// failure can change that state, so other calls leave the breaker and its lock alone.
  std::atomic<Ticket> healthy_ticket_;
  std::atomic<float> short_rate_{0};
  std::atomic<float> long_rate_{0};
  std::atomic<float> evidence_{0};
  std::atomic<TimePoint> ejected_until_{};
  std::atomic<TimePoint> doubted_until_{};
  Duration last_ejection_{};
  std::atomic<bool> fails_checks_{false};
  bool passed_last_check_ = false;
};

}  // namespace weft::client
