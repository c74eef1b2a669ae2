#pragma once

#include "weft/scheduler/stats.hpp"

namespace weft::detail {

class Runtime;

SchedulerStats stats_of(Runtime& runtime);

}  // namespace weft::detail
