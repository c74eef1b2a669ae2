#include "client/upstream.hpp"

#include <algorithm>
#include <stdexcept>

#include "weft/net/resolve.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft {

Registry& client_metrics() {
  static auto& registry = *new Registry;  // Outlives static destructors.
  return registry;
}

namespace client {

using namespace std::chrono_literals;

Upstream::Upstream(const std::vector<std::string>& endpoints, ClientOptions chosen)
    : options(std::move(chosen)) {
  if (endpoints.empty()) throw std::invalid_argument("a client needs an endpoint");
  for (const std::string& endpoint : endpoints) origins_.push_back(Origin::parse(endpoint));
  if (std::ranges::any_of(origins_, &Origin::secure)) {
    tls_ = net::TlsContext::for_client(options.tls,
                                       options.protocol == ClientOptions::Protocol::http2);
  } else if (!options.tls.ca.empty() || !options.tls.certificate.empty()) {
    throw std::invalid_argument("TLS files are given, but no endpoint starts with https://");
  }
  const std::string name = options.name.empty() ? origins_.front().authority : options.name;
  Registry& registry = client_metrics();
  calls_.emplace(registry.counters("weft_client_requests_total", "Outgoing calls that have ended.",
                                   {"upstream", "code"}));
  calls_->with(200, [&] { return std::vector<std::string>{name, "200"}; });
  durations_ = &registry
                    .histograms("weft_client_request_duration_seconds",
                                "Time from the start of an outgoing call to its end.", {"upstream"})
                    .with({name});
}

void Upstream::count(int status, Duration duration) noexcept {
  durations_->observe(duration);
  calls_->add(status, [&] {
    return std::vector{options.name.empty() ? origins_.front().authority : options.name,
                       status == 0 ? "none" : std::to_string(status)};
  });
}

std::shared_ptr<Backend> Upstream::pick(std::span<const std::shared_ptr<Backend>> tried,
                                        TimePoint now) {
  std::unique_lock lock(lock_);
  if (now >= look_up_at_ && !looking_up_) {
    go({.name = "dns", .internal = true}, [self = shared_from_this()] { self->look_up(); });
    looking_up_ = true;
  }
  std::shared_ptr<Backend> chosen = least_busy(tried, now);
  if (chosen || (!backends_.empty() && tried.empty())) return chosen;
  if (!looked_up_.wait_for(lock, options.timeout, [this] { return !looking_up_; })) {
    throw CallError(504, "looking up " + origins_.front().host + " took longer than the timeout");
  }
  if (backends_.empty()) throw CallError(503, lookup_failure_);
  return least_busy(tried, now);
}

// Starting at another one each time shares out the calls among those that are equally busy.
std::shared_ptr<Backend> Upstream::least_busy(std::span<const std::shared_ptr<Backend>> tried,
                                              TimePoint now) noexcept {
  const auto burden = [now](const Backend& backend) {
    return std::pair(backend.avoided_until.load() > now, backend.in_flight.load());
  };
  const std::shared_ptr<Backend>* best = nullptr;
  ++turn_;
  for (std::size_t step = 0; step < backends_.size(); ++step) {
    const std::shared_ptr<Backend>& one = backends_[(turn_ + step) % backends_.size()];
    if (std::ranges::find(tried, one) != tried.end() || one->breaker.is_open(now)) continue;
    if (!best || burden(*one) < burden(**best)) best = &one;
  }
  if (!best) return nullptr;
  ++(*best)->in_flight;
  return *best;
}

void Upstream::look_up() noexcept {
  Backends found;
  std::string failure;
  for (const Origin& origin : origins_) {
    std::optional<std::vector<net::Endpoint>> addresses;
    try {
      addresses = net::resolve(origin.host, origin.port);
    } catch (const std::exception& error) {
      failure = error.what();  // The addresses that it had are still the best guess.
    } catch (const Cancelled& cancelled) {
      failure = cancelled.what();
    }
    const std::scoped_lock lock(lock_);
    for (const std::shared_ptr<Backend>& known : backends_) {
      if (&known->origin == &origin && (!addresses || std::erase(*addresses, known->address) > 0)) {
        found.push_back(known);
      }
    }
    for (const net::Endpoint& address : addresses.value_or(std::vector<net::Endpoint>())) {
      found.push_back(std::make_shared<Backend>(origin, address, options, tls_));
    }
  }
  const std::scoped_lock lock(lock_);
  backends_.swap(found);
  look_up_at_ = this_task::cancelled() ? TimePoint{} : after(failure.empty() ? 5s : 1s);
  lookup_failure_ = std::move(failure);
  looking_up_ = false;
  looked_up_.notify_all();
}

}  // namespace client
}  // namespace weft
