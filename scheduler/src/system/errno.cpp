#include "weft/scheduler/errno.hpp"

#include "system/opaque.hpp"

namespace weft::detail {

WEFT_OPAQUE int* errno_location() noexcept { return __errno_location(); }

}  // namespace weft::detail
