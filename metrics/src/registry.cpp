#include "weft/metrics/registry.hpp"

#include <algorithm>
#include <stdexcept>
#include <type_traits>

#include "weft/metrics/log.hpp"
#include "weft/metrics/text.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft {

template <class Instrument>
Family<Instrument>::Family(MetricName metric, std::vector<std::string> labels,
                           std::span<const double> bounds)
    : name_(metric.name),
      help_(metric.help),
      labels_(std::move(labels)),
      bounds_(bounds.begin(), bounds.end()) {
  constexpr bool is_histogram = std::is_same_v<Instrument, Histogram>;
  detail::check_metric_name(name_);
  for (const std::string& label : labels_) {
    detail::check_metric_name(label);
    if (std::ranges::count(labels_, label) > 1 || (is_histogram && label == "le")) {
      throw std::invalid_argument(name_ + " would have the label " + label + " twice");
    }
  }
  if constexpr (is_histogram) const Histogram checked(bounds_);
}

template <class Instrument>
Instrument& Family<Instrument>::with(std::vector<std::string> values) {
  if (values.size() != labels_.size()) {
    throw std::invalid_argument(name_ + " needs one value for each of its labels");
  }
  for (std::string& value : values) value = detail::valid_utf8(value.substr(0, max_value_size));

  const std::scoped_lock lock(lock_);
  if (series_.size() >= max_series && !series_.contains(values)) std::ranges::fill(values, "other");
  if (const auto known = series_.find(values); known != series_.end()) return *known->second;
  std::unique_ptr<Instrument> made;
  if constexpr (std::is_same_v<Instrument, Histogram>) {
    made = std::make_unique<Histogram>(bounds_);
  } else {
    made = std::make_unique<Instrument>();
  }
  return *series_.emplace(std::move(values), std::move(made)).first->second;
}

template <class Instrument>
void Family<Instrument>::collect(Scrape& scrape) const {
  // Entries are never changed or removed, so the lock is needed only to list them.
  std::vector<const typename decltype(series_)::value_type*> entries;
  {
    const std::scoped_lock lock(lock_);
    for (const auto& entry : series_) entries.push_back(&entry);
  }
  for (const auto* entry : entries) {
    const auto& [values, series] = *entry;
    Labels labels;
    for (std::size_t i = 0; i < values.size(); ++i) labels.emplace_back(labels_[i], values[i]);
    if constexpr (std::is_same_v<Instrument, Histogram>) {
      scrape.histogram({name_, help_}, bounds_, series->counts(), series->sum(), labels);
    } else if constexpr (std::is_same_v<Instrument, Gauge>) {
      scrape.gauge({name_, help_}, series->value(), labels);
    } else {
      scrape.counter({name_, help_}, series->value(), labels);
    }
  }
}

template class Family<Counter>;
template class Family<Gauge>;
template class Family<Histogram>;

template <class Instrument>
Family<Instrument>& Registry::family(MetricName metric, const std::vector<std::string>& labels,
                                     std::span<const double> bounds) {
  const std::scoped_lock lock(lock_);
  const auto [entry, added] = families_.try_emplace(
      std::string(metric.name), std::in_place_type<Family<Instrument>>, metric, labels, bounds);
  auto* found = std::get_if<Family<Instrument>>(&entry->second);
  if (!found || found->labels_ != labels || !std::ranges::equal(found->bounds_, bounds)) {
    throw std::invalid_argument(entry->first + " already has another type, labels or bounds");
  }
  if (added) {
    collectors_.emplace_back([found](Scrape& scrape) { found->collect(scrape); });
  }
  return *found;
}

Counter& Registry::counter(std::string_view name, std::string_view help) {
  return counters(name, help, {}).with({});
}

Gauge& Registry::gauge(std::string_view name, std::string_view help) {
  return gauges(name, help, {}).with({});
}

Histogram& Registry::histogram(std::string_view name, std::string_view help,
                               std::span<const double> bounds) {
  return histograms(name, help, {}, bounds).with({});
}

Family<Counter>& Registry::counters(std::string_view name, std::string_view help,
                                    const std::vector<std::string>& labels) {
  return family<Counter>({name, help}, labels, {});
}

Family<Gauge>& Registry::gauges(std::string_view name, std::string_view help,
                                const std::vector<std::string>& labels) {
  return family<Gauge>({name, help}, labels, {});
}

Family<Histogram>& Registry::histograms(std::string_view name, std::string_view help,
                                        const std::vector<std::string>& labels,
                                        std::span<const double> bounds) {
  return family<Histogram>({name, help}, labels, bounds);
}

void Registry::on_scrape(Collector collector) {
  // Shared, so that the copy that a scrape makes is the same function with the same state.
  auto shared = std::make_shared<Collector>(std::move(collector));
  const std::scoped_lock lock(lock_);
  collectors_.emplace_back([shared](Scrape& scrape) { (*shared)(scrape); });
}

void Registry::collect(Scrape& scrape) const {
  std::unique_lock lock(lock_);
  const std::vector<Collector> collectors = collectors_;
  lock.unlock();  // A collector may wait, or register a metric.
  for (const Collector& collector : collectors) {
    try {
      collector(scrape);
    } catch (const std::exception& error) {
      logger().error("a metrics collector failed: ", error.what());
    } catch (const Cancelled& cancelled) {
      logger().error("a metrics collector failed: ", cancelled.what());
    }
  }
}

}  // namespace weft
