#include "process/frontend.hpp"

#include "process/resources.hpp"
#include "weft/config/command_line.hpp"
#include "weft/scheduler/machine.hpp"

namespace weft::server {
namespace {

std::unique_ptr<Certificates> certificates_for(const config::Settings::Tls& tls) {
  if (tls.certificate.empty()) return nullptr;
  try {
    return std::make_unique<Certificates>(net::TlsFiles{tls.certificate, tls.key, tls.client_ca});
  } catch (const std::runtime_error& error) {
    throw config::SettingError("tls", error.what());
  }
}

std::size_t connection_limit(const config::Settings& settings) {
  // An idle connection is charged to no budget, so together they get a quarter of the memory.
  const std::size_t each = settings.tls.certificate.empty() ? 4 * 1024 : 24 * 1024;
  return settings.limits.max_connections.value_or(
      std::min<std::size_t>(claim_descriptors(), memory_limit() / 4 / each));
}

}  // namespace

Frontend::Frontend(net::Acceptor acceptor, const Routes& program, const config::Settings& settings,
                   Registry& registry, const std::function<Health()>& health)
    : program_(program),
      registry_(registry),
      standard_(program, health),
      certificates_(certificates_for(settings.tls)),
      pipeline_(table_for(settings), registry, &net::MemoryBudget::of_process()),
      listener_(std::move(acceptor), pipeline_, connection_limit(settings), certificates_.get()) {}

std::shared_ptr<RouteTable> Frontend::table_for(const config::Settings& settings) {
  return std::make_shared<RouteTable>(program_,
                                      Router::Extras{{&standard_.guarded}, {&standard_.open}},
                                      configured_.build(settings), settings, registry_);
}

void Frontend::reconfigure(const config::Settings& settings) {
  pipeline_.replace(table_for(settings));
  listener_.set_max_connections(connection_limit(settings));
}

void check_settings(const Routes& program, const Routes& demo, const config::Settings& settings) {
  certificates_for(settings.tls);
  const std::unique_ptr<Routes> configured = ConfiguredRoutes().build(settings);
  try {
    const Router router(program, {.guarded = {&demo, configured.get()}});
  } catch (const std::invalid_argument& error) {
    throw config::SettingError("routes", error.what());
  }
}

}  // namespace weft::server
