#pragma once

#include "weft/scheduler/run.hpp"

namespace weft::server {

/// Gives the heap that a burst leaves behind back to the system, until it is cancelled. The
/// scheduler does the same for stacks and tasks.
void return_spare_memory(const Scheduler& serving) noexcept;

}  // namespace weft::server
