#pragma once

namespace weft::detail {

/// Whether tasks can have their own thread-locals on this C library and kernel. The first call
/// tries a dormant thread's whole life. Throws `std::system_error`, and decides nothing, if there
/// is no thread or no memory for that.
bool own_thread_locals_work();

}  // namespace weft::detail
