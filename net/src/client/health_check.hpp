// Active health checks.
#pragma once

#include <memory>

#include "client/cluster.hpp"
#include "weft/scheduler/run.hpp"

namespace weft::client {

/// Starts a task that checks each address for as long as that pointer has copies, unless one is
/// running or none is wanted. Without a `scheduler`, it uses the calling task's.
void ensure_health_checks(const std::shared_ptr<Cluster>& cluster, Scheduler* scheduler = nullptr);

}  // namespace weft::client
