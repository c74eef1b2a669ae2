#include "rpc/standard_services.hpp"

#include <mutex>

#include "routing/router.hpp"
#include "rpc/health.hpp"
#include "rpc/protobuf_log.hpp"
#include "rpc/reflection.hpp"

namespace weft::server {

StandardServices::StandardServices(const Routes& program, const std::function<Health()>& health) {
  const auto catalog = std::make_shared<ServiceCatalog>();
  const Router router(program);
  for (const Destination& destination : router.destinations()) {
    if (const auto& rpc = destination.options.rpc)
      (*catalog)[rpc->service] = &rpc->implementation->descriptor();
  }
  if (catalog->empty()) return;
  static std::once_flag once;
  std::call_once(once, take_over_protobuf_log);

  const auto offer = [&](Routes& routes, std::unique_ptr<rpc::Service> service) {
    if (!catalog->emplace(service->descriptor().full_name(), &service->descriptor()).second) return;
    routes.add(*services_.emplace_back(std::move(service)));
  };
  offer(open, std::make_unique<HealthService>(catalog, health));
  for (const char* version : {"v1", "v1alpha"})
    offer(guarded, std::make_unique<ReflectionService>(catalog, version));
}

StandardServices::~StandardServices() = default;

}  // namespace weft::server
