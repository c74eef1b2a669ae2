// Names for counters, gauges and histograms, and their export.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "weft/metrics/instruments.hpp"
#include "weft/metrics/scrape.hpp"

namespace weft {

/// The series that share a name and differ in their labels' values.
template <class Instrument>
class Family {
 public:
  /// Beyond these, values are folded into one series whose labels are all "other", or cut short.
  static constexpr std::size_t max_series = 10'000;
  static constexpr std::size_t max_value_size = 1024;

  Family(MetricName metric, std::vector<std::string> labels, std::span<const double> bounds);

  /// Takes one value for each label, or throws `std::invalid_argument`. It takes a lock, so a hot
  /// path keeps the result, which lives as long as the registry.
  Instrument& with(std::vector<std::string> values);

 private:
  friend class Registry;

  void collect(Scrape& scrape) const;

  const std::string name_;
  const std::string help_;
  const std::vector<std::string> labels_;
  const std::vector<double> bounds_;
  mutable std::mutex lock_;  // Guards the rest.
  std::map<std::vector<std::string>, std::unique_ptr<Instrument>> series_;
};

/// Any task or thread may use it. Asking for a name again gives the same object. A name that
/// Prometheus would refuse, or that has another type or other labels, throws
/// `std::invalid_argument`.
class Registry {
 public:
  using Collector = std::function<void(Scrape&)>;

  Counter& counter(std::string_view name, std::string_view help);
  Gauge& gauge(std::string_view name, std::string_view help);
  Histogram& histogram(std::string_view name, std::string_view help,
                       std::span<const double> bounds = duration_bounds);

  Family<Counter>& counters(std::string_view name, std::string_view help,
                            const std::vector<std::string>& labels);
  Family<Gauge>& gauges(std::string_view name, std::string_view help,
                        const std::vector<std::string>& labels);
  Family<Histogram>& histograms(std::string_view name, std::string_view help,
                                const std::vector<std::string>& labels,
                                std::span<const double> bounds = duration_bounds);

  /// For figures that are kept elsewhere, such as a pool's size. `collector` runs at each scrape.
  void on_scrape(Collector collector);

  /// A collector that throws is logged, and the others still run.
  void collect(Scrape& scrape) const;

 private:
  template <class Instrument>
  Family<Instrument>& family(MetricName metric, const std::vector<std::string>& labels,
                             std::span<const double> bounds);

  mutable std::mutex lock_;  // Guards the rest.
  std::map<std::string, std::variant<Family<Counter>, Family<Gauge>, Family<Histogram>>> families_;
  std::vector<Collector> collectors_;
};

}  // namespace weft
