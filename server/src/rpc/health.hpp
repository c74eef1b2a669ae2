#pragma once

#include "rpc/described_service.hpp"
#include "rpc/standard_services.hpp"

namespace weft::server {

/// grpc.health.v1.Health. The server and each of its services have one and the same state.
class HealthService final : public DescribedService {
 public:
  HealthService(std::shared_ptr<const ServiceCatalog> catalog, std::function<Health()> health);

  void dispatch(int method, rpc::Context& context) override;

 private:
  void watch(rpc::Context& context, bool known, rpc::Message& reply) const;

  const std::shared_ptr<const ServiceCatalog> catalog_;
  const std::function<Health()> health_;
};

}  // namespace weft::server
