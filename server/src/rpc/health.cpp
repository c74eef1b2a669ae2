#include "rpc/health.hpp"

#include "weft/scheduler/task.hpp"

namespace weft::server {
namespace {

constexpr const char* health_source = R"(
syntax = "proto3";
package grpc.health.v1;
service Health {
  rpc Check(HealthCheckRequest) returns (HealthCheckResponse);
  rpc Watch(HealthCheckRequest) returns (stream HealthCheckResponse);
}
message HealthCheckRequest { string service = 1; }
message HealthCheckResponse {
  enum ServingStatus { UNKNOWN = 0; SERVING = 1; NOT_SERVING = 2; SERVICE_UNKNOWN = 3; }
  ServingStatus status = 1;
})";

int serving_status(bool known, Health health) noexcept {
  if (!known) return 3;
  return health == Health::serving ? 1 : 2;
}

}  // namespace

HealthService::HealthService(std::shared_ptr<const ServiceCatalog> catalog,
                             std::function<Health()> health)
    : DescribedService("grpc/health/v1/health.proto", health_source),
      catalog_(std::move(catalog)),
      health_(std::move(health)) {}

void HealthService::dispatch(int method, rpc::Context& context) {
  const std::unique_ptr<rpc::Message> request = new_request();
  const std::unique_ptr<rpc::Message> reply = new_reply();
  context.read_only(*request);
  const std::string service = Field(*request, "service").text();
  const bool known = service.empty() || catalog_->contains(service);
  if (descriptor().method(method)->server_streaming()) return watch(context, known, *reply);
  if (!known) throw Error(Code::not_found, "no such service");
  Field(*reply, "status").put(serving_status(known, health_()));
  context.write_only(*reply);
}

void HealthService::watch(rpc::Context& context, bool known, rpc::Message& reply) const {
  for (int told = 0;; sleep_for(std::chrono::milliseconds(500))) {
    const Health health = health_();
    if (const int status = serving_status(known, health); std::exchange(told, status) != status) {
      Field(reply, "status").put(status);
      context.write(reply);
    }
    // Or each watcher would hold up the drain until its timeout.
    if (health == Health::gone) throw Error(Code::unavailable, "the server is stopping");
  }
}

}  // namespace weft::server
