#include "client/cluster.hpp"

#include <algorithm>
#include <stdexcept>

namespace weft::client {
namespace {

using Sources = std::vector<Membership::Source>;

Sources sources_of(const std::vector<std::string>& endpoints) {
  if (endpoints.empty()) throw std::invalid_argument("a client needs an endpoint");
  Sources sources;
  for (const std::string& endpoint : endpoints) {
    const Origin origin = Origin::parse(endpoint);
    sources.push_back({origin, discovery_for(origin)});
  }
  return sources;
}

std::optional<net::TlsContext> tls_for(const Sources& sources, const ClientOptions& options) {
  if (std::ranges::any_of(sources, &Origin::secure, &Membership::Source::origin)) {
    return net::TlsContext::for_client(options.tls,
                                       options.protocol == ClientOptions::Protocol::http2);
  }
  if (options.tls.ca.empty() && options.tls.certificate.empty()) return std::nullopt;
  throw std::invalid_argument("TLS files are given, but no endpoint starts with https://");
}

}  // namespace

Cluster::Cluster(const std::vector<std::string>& endpoints, ClientOptions chosen)
    : options_(std::move(chosen)),
      members_(sources_of(endpoints),
               [this](const Origin& origin, const net::Endpoint& address) {
                 return std::make_shared<Backend>(origin, address, options_, tls_);
               }),
      tls_(tls_for(members_.sources(), options_)),
      metrics_(options_.name.empty() ? members_.sources().front().origin.authority
                                     : options_.name) {}

std::shared_ptr<Backend> Cluster::pick(std::span<const std::shared_ptr<Backend>> tried,
                                       TimePoint now) {
  if (members_.is_stale(now)) members_.refresh(shared_from_this(), now);
  Membership::Snapshot backends = members_.current();
  Backend* chosen = balancer_.choose(*backends, tried, now);
  // A look-up that is under way may bring an address that has not been tried.
  if (!chosen && (backends->empty() || !tried.empty())) {
    members_.await_refresh(options_.timeout);
    backends = members_.current();
    chosen = balancer_.choose(*backends, tried, now);
  }
  if (!chosen) return nullptr;
  ++chosen->in_flight;
  return {std::move(backends), chosen};
}

}  // namespace weft::client
