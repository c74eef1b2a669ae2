#pragma once

#include <string>

#include "weft/scheduler/run.hpp"

namespace weft::server {

/// Every task's name, state, wait reason and stack, with equal ones grouped. Those that hold a
/// thread come first.
std::string report_tasks(const Scheduler& scheduler);

}  // namespace weft::server
