// When a request whose connection failed before any of the reply is sent again.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace weft::client {

constexpr bool is_idempotent(std::string_view method) noexcept {
  constexpr std::array<std::string_view, 5> methods{"GET", "HEAD", "OPTIONS", "PUT", "DELETE"};
  return std::ranges::find(methods, method) != methods.end();
}

struct FailedAttempt {
  int number = 1;
  std::string_view method;
  /// The server has said that it did not start on the request.
  bool unprocessed = false;
};

struct RetryDecision {
  bool retries = false;
  bool counts_against_address = false;
};

constexpr RetryDecision decide_retry(const FailedAttempt& attempt) noexcept {
  constexpr int most_attempts = 3;
  const bool retries =
      attempt.number < most_attempts && (attempt.unprocessed || is_idempotent(attempt.method));
  // The first attempt may only have drawn a stale connection.
  return {.retries = retries, .counts_against_address = !retries || attempt.number > 1};
}

}  // namespace weft::client
