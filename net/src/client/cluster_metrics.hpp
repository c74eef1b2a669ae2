#pragma once

#include <optional>
#include <string>

#include "weft/metrics/labelled_counters.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::client {

/// One cluster's series in `client_metrics()`.
class ClusterMetrics {
 public:
  /// `name` is their `upstream` label.
  explicit ClusterMetrics(std::string name);

  /// `status` is 0 if there was no reply. A stream has no `duration`.
  void count_call(int status, std::optional<Duration> duration) noexcept;

 private:
  const std::string name_;
  LabelledCounters calls_;
  Histogram& durations_;
};

}  // namespace weft::client
