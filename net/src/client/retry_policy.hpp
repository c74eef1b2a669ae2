// When a request is sent again.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <string_view>

#include "weft/client.hpp"

namespace weft::client {

constexpr bool is_idempotent(std::string_view method) noexcept {
  constexpr std::array<std::string_view, 5> methods{"GET", "HEAD", "OPTIONS", "PUT", "DELETE"};
  return std::ranges::find(methods, method) != methods.end();
}

/// How an attempt has gone wrong.
struct Setback {
  enum class Kind { unprocessed, stale, reset, timeout, reply };

  Kind kind;
  int status = 0;
  std::optional<Code> code = {};  // What a gRPC caller would get.
};

/// One call's standing with the policy.
struct Tries {
  bool idempotent = false;
  unsigned unprocessed = 0;
  unsigned stale = 0;
  unsigned retries = 0;
};

/// One cluster's. Any task may use it.
class RetryPolicy {
 public:
  /// `options` must outlive it.
  explicit RetryPolicy(const RetryOptions& options) noexcept : options_(options) {}

  /// Each call earns a fifth of a retry. What is saved up is enough for one address to fail with
  /// the calls that it has, but not for a storm.
  void note_call(int in_flight) noexcept {
    if (credit_ < (least_saved + in_flight) * price) ++credit_;
  }

  /// Whether anything but the server's word that it has not started could lead to a retry.
  [[nodiscard]] bool may_repeat(bool idempotent, bool is_grpc) const noexcept {
    return idempotent || options_.any_method || (is_grpc && !options_.on_codes.empty());
  }

  /// If it says yes, it has counted the retry. `in_flight` is the cluster's.
  bool allows(const Setback& setback, Tries& tries, bool has_other_address, int in_flight) noexcept;

 private:
  static constexpr int price = 5;
  static constexpr int least_saved = 8;

  [[nodiscard]] bool is_wanted(const Setback& setback, bool has_other_address) const noexcept;

  const RetryOptions& options_;
  alignas(64) std::atomic<int> credit_{least_saved * price};
};

}  // namespace weft::client
