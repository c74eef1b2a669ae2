#include "client/cluster_metrics.hpp"

#include "weft/client.hpp"

namespace weft {

Registry& client_metrics() {
  static auto& registry = *new Registry;  // Outlives static destructors.
  return registry;
}

namespace client {

ClusterMetrics::ClusterMetrics(std::string name)
    : name_(std::move(name)),
      calls_(client_metrics().counters("weft_client_requests_total",
                                       "Outgoing calls that have ended.", {"upstream", "code"})),
      durations_(client_metrics()
                     .histograms("weft_client_request_duration_seconds",
                                 "Time from the start of an outgoing call to its end.",
                                 {"upstream"})
                     .with({name_})) {
  calls_.with(200, [this] { return std::vector<std::string>{name_, "200"}; });
}

void ClusterMetrics::count_call(int status, std::optional<Duration> duration) noexcept {
  if (duration) durations_.observe(*duration);
  calls_.add(status,
             [&] { return std::vector{name_, status == 0 ? "none" : std::to_string(status)}; });
}

}  // namespace client
}  // namespace weft
