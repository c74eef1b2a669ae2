#include "system/thread_context.hpp"

namespace weft::detail {

constinit thread_local ThreadContext thread_context;

}  // namespace weft::detail
