// From settings to what the operating system gives.
#pragma once

#include "weft/config/settings.hpp"
#include "weft/net/acceptor.hpp"
#include "weft/scheduler/options.hpp"

namespace weft::server {

/// Raises the limit on descriptors as far as it goes. Returns how many of them connections may
/// take, which leaves some for files, outgoing calls and the admin port.
std::size_t claim_descriptors() noexcept;

/// Makes room for that many at once, or a burst of connections would stall every route.
void grow_descriptor_table(std::size_t descriptors) noexcept;

/// Throws `std::runtime_error` with a message that names `key`.
net::Acceptor listen_on(const config::Address& address, std::string_view key);

/// `usual` is what `thread_locals: auto` means.
Options scheduler_options(const config::Settings::Scheduler& settings, ThreadLocals usual);

/// For the admin port, which runs the program's readiness checks and collectors.
Options admin_scheduler_options(const Options& main);

void set_up_log(const config::Settings::Log& settings);

}  // namespace weft::server
