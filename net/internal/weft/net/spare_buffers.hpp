// The buffers that connections and calls leave behind for the next ones.
#pragma once

namespace weft::net {

/// Frees those that nothing has needed since the previous call. False if there were none. An `App`
/// calls it every few seconds.
bool free_spare_buffers() noexcept;

}  // namespace weft::net
