#include "client/discovery.hpp"

#include "weft/net/resolve.hpp"

namespace weft::client {
namespace {

class DnsDiscovery final : public Discovery {
 public:
  explicit DnsDiscovery(const Origin& origin) : host_(origin.host), port_(origin.port) {}

  // The system's resolver does not tell a record's time to live.
  Answer look_up() override { return {net::resolve(host_, port_), std::chrono::seconds(5)}; }

 private:
  const std::string host_;
  const std::uint16_t port_;
};

class UnixDiscovery final : public Discovery {
 public:
  // The origin's path is the address.
  Answer look_up() override { return {{net::Endpoint()}, Duration::max()}; }
};

}  // namespace

std::unique_ptr<Discovery> discovery_for(const Origin& origin) {
  if (!origin.path.empty()) return std::make_unique<UnixDiscovery>();
  return std::make_unique<DnsDiscovery>(origin);
}

}  // namespace weft::client
