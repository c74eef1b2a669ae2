#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/health.hpp"
#include "weft/http/error.hpp"
#include "weft/metrics/labelled_counters.hpp"

namespace weft::client {

/// The series of one address in `client_metrics()`, which go when the last backend for it does.
class AddressMetrics {
 public:
  /// Clients of one name share them, so they count on across a reload.
  static std::shared_ptr<AddressMetrics> of(const std::string& upstream, const std::string& address,
                                            const std::shared_ptr<AddressHealth>& health);

  AddressMetrics(std::string upstream, std::string address);

  /// `status` is 0 if there was no reply. A gRPC call has a `code` instead.
  void count(int status, std::optional<Code> code) noexcept;

 private:
  class All;

  const std::string upstream_;
  const std::string address_;
  Registry registry_;
  LabelledCounters requests_;
  std::vector<std::weak_ptr<AddressHealth>> healths_;  // Under the lock of `All`.
};

}  // namespace weft::client
