#include "client/address_metrics.hpp"

#include <map>

#include "weft/client.hpp"

namespace weft::client {

class AddressMetrics::All {
 public:
  static All& instance() {
    static All& all = *new All;  // Outlives static destructors.
    return all;
  }

  std::shared_ptr<AddressMetrics> join(const std::string& upstream, const std::string& address,
                                       const std::shared_ptr<AddressHealth>& health) {
    const std::scoped_lock lock(lock_);
    if (known_.size() >= sweep_at_) forget_unused();
    std::weak_ptr<AddressMetrics>& known = known_[{upstream, address}];
    std::shared_ptr<AddressMetrics> metrics = known.lock();
    if (!metrics) known = metrics = std::make_shared<AddressMetrics>(upstream, address);
    std::erase_if(metrics->healths_, [](const auto& weak) { return weak.expired(); });
    metrics->healths_.push_back(health);
    return metrics;
  }

 private:
  All() {
    client_metrics().on_scrape([this](Scrape& scrape) { collect(scrape); });
  }

  void forget_unused() noexcept {
    std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * known_.size() + 16;
  }

  void collect(Scrape& scrape) {
    const TimePoint now = Clock::now();
    std::vector<std::pair<std::shared_ptr<AddressMetrics>, bool>> live;
    std::unique_lock lock(lock_);
    for (const auto& [labels, known] : known_) {
      std::shared_ptr<AddressMetrics> metrics = known.lock();
      if (!metrics) continue;
      std::shared_ptr<AddressHealth> newest;
      for (const auto& weak : metrics->healths_) {
        if (std::shared_ptr<AddressHealth> health = weak.lock()) newest = std::move(health);
      }
      const bool available = newest && newest->is_available(now);
      live.emplace_back(std::move(metrics), available);
    }
    lock.unlock();
    for (const auto& [metrics, available] : live) {
      metrics->registry_.collect(scrape);
      scrape.gauge(
          {"weft_upstream_available", "1 unless the address is unreachable, ejected or unhealthy."},
          available ? 1 : 0, {{"upstream", metrics->upstream_}, {"address", metrics->address_}});
    }
  }

  std::mutex lock_;  // Guards the rest.
  std::map<std::pair<std::string, std::string>, std::weak_ptr<AddressMetrics>> known_;
  std::size_t sweep_at_ = 0;
};

std::shared_ptr<AddressMetrics> AddressMetrics::of(const std::string& upstream,
                                                   const std::string& address,
                                                   const std::shared_ptr<AddressHealth>& health) {
  return All::instance().join(upstream, address, health);
}

AddressMetrics::AddressMetrics(std::string upstream, std::string address)
    : upstream_(std::move(upstream)),
      address_(std::move(address)),
      requests_(registry_.counters("weft_upstream_requests_total",
                                   "Attempts at one address that have ended.",
                                   {"upstream", "address", "code"})) {}

void AddressMetrics::count(int status, std::optional<Code> code) noexcept {
  requests_.add(code ? -1 - static_cast<int>(*code) : status, [&] {
    const std::string status_text = status == 0 ? "none" : std::to_string(status);
    return std::vector{upstream_, address_, code ? std::string(name_of(*code)) : status_text};
  });
}

}  // namespace weft::client
