// What the process may use of its machine.
#pragma once

#include <cstdint>

namespace weft {

/// In bytes: the smallest limit among the process's cgroups, or else the machine's memory.
std::uint64_t memory_limit();

}  // namespace weft
