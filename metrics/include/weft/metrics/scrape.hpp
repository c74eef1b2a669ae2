// The figures of one visit by Prometheus.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft {

/// Names and values.
using Labels = std::vector<std::pair<std::string, std::string>>;

/// Its views need last only for the call.
struct MetricName {
  std::string_view name;
  std::string_view help;
};

/// Each call adds one series. A name that Prometheus would refuse, or one that already has another
/// type, throws `std::invalid_argument`.
class Scrape {
 public:
  Scrape();
  ~Scrape();

  void counter(MetricName metric, double value, const Labels& labels = {});
  void gauge(MetricName metric, double value, const Labels& labels = {});
  /// `counts` are for each bucket alone, and one longer than `bounds`.
  void histogram(MetricName metric, std::span<const double> bounds,
                 std::span<const std::uint64_t> counts, double sum, const Labels& labels = {});

  /// In Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  class Families;

  std::unique_ptr<Families> families_;
};

}  // namespace weft
