#include "weft/metrics/scrape.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <limits>
#include <stdexcept>

#include "weft/metrics/text.hpp"

namespace weft {

class Scrape::Families {
 public:
  prometheus::ClientMetric& add(MetricName metric, prometheus::MetricType type,
                                const Labels& labels) {
    prometheus::ClientMetric series;
    for (const auto& [name, value] : labels) {
      detail::check_metric_name(name);
      // One label that is not UTF-8 would make Prometheus drop the whole scrape.
      series.label.push_back({name, detail::valid_utf8(value)});
    }
    return family(metric, type).metric.emplace_back(std::move(series));
  }

  std::vector<prometheus::MetricFamily> all;

 private:
  prometheus::MetricFamily& family(MetricName metric, prometheus::MetricType type) {
    // From the back, since a family's series mostly come together.
    const auto known =
        std::ranges::find(all.rbegin(), all.rend(), metric.name, &prometheus::MetricFamily::name);
    if (known == all.rend()) {
      detail::check_metric_name(metric.name);
      std::string help = detail::valid_utf8(metric.help);  // The serializer escapes only labels.
      boost::replace_all(help, "\\", "\\\\");
      boost::replace_all(help, "\n", "\\n");
      all.push_back({std::string(metric.name), std::move(help), type, {}});
      return all.back();
    }
    if (known->type != type) throw std::invalid_argument(known->name + " already has another type");
    return *known;
  }
};

Scrape::Scrape() : families_(std::make_unique<Families>()) {}
Scrape::~Scrape() = default;

void Scrape::counter(MetricName metric, double value, const Labels& labels) {
  families_->add(metric, prometheus::MetricType::Counter, labels).counter.value = value;
}

void Scrape::gauge(MetricName metric, double value, const Labels& labels) {
  families_->add(metric, prometheus::MetricType::Gauge, labels).gauge.value = value;
}

void Scrape::histogram(MetricName metric, std::span<const double> bounds,
                       std::span<const std::uint64_t> counts, double sum, const Labels& labels) {
  auto& histogram = families_->add(metric, prometheus::MetricType::Histogram, labels).histogram;
  histogram.sample_sum = sum;
  for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
    histogram.sample_count += counts[bucket];
    histogram.bucket.push_back(
        {histogram.sample_count,
         bucket < bounds.size() ? bounds[bucket] : std::numeric_limits<double>::infinity()});
  }
}

std::string Scrape::text() const { return prometheus::TextSerializer().Serialize(families_->all); }

}  // namespace weft
