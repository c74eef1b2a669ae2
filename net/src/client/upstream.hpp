#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "client/backend.hpp"
#include "weft/metrics/labelled_counters.hpp"
#include "weft/scheduler/condition_variable.hpp"

namespace weft::client {

/// What the copies of one Client share: its addresses, which follow DNS, and its metrics.
class Upstream : public std::enable_shared_from_this<Upstream> {
 public:
  Upstream(const std::vector<std::string>& endpoints, ClientOptions chosen);

  /// The one with the fewest calls in flight, apart from `tried` and those whose breaker is open;
  /// its count has been raised. Null if none is left. Throws `CallError` if there is no address at
  /// all.
  std::shared_ptr<Backend> pick(std::span<const std::shared_ptr<Backend>> tried, TimePoint now);
  /// `status` is 0 if there was no reply.
  void count(int status, Duration duration) noexcept;

  const ClientOptions options;

 private:
  using Backends = std::vector<std::shared_ptr<Backend>>;

  std::shared_ptr<Backend> least_busy(std::span<const std::shared_ptr<Backend>> tried,
                                      TimePoint now) noexcept;
  void look_up() noexcept;

  std::vector<Origin> origins_;
  std::optional<net::TlsContext> tls_;
  std::optional<LabelledCounters> calls_;
  Histogram* durations_ = nullptr;

  std::mutex lock_;  // Guards the rest.
  Backends backends_;
  std::size_t turn_ = 0;
  TimePoint look_up_at_{};
  bool looking_up_ = false;
  std::string lookup_failure_;
  ConditionVariable looked_up_;
};

}  // namespace weft::client
