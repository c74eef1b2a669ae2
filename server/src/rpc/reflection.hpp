#pragma once

#include "rpc/described_service.hpp"

namespace weft::server {

/// grpc.reflection.VERSION.ServerReflection, by which tools such as grpcurl learn the schema.
class ReflectionService final : public DescribedService {
 public:
  ReflectionService(std::shared_ptr<const ServiceCatalog> catalog, const std::string& version);

  void dispatch(int method, rpc::Context& context) override;

 private:
  /// False if what was asked for does not exist.
  bool answer(rpc::Message& request, rpc::Message& reply) const;

  const std::shared_ptr<const ServiceCatalog> catalog_;
};

}  // namespace weft::server
