// Keeps `errno` right in code that may change thread when it waits.
#pragma once

#include <cerrno>

namespace weft::detail {

/// The C library declares its own accessor const, so compilers keep one thread's address across a
/// wait. This one is opaque to them.
int* errno_location() noexcept;

}  // namespace weft::detail

#undef errno
#define errno (*::weft::detail::errno_location())
