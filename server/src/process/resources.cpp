#include "process/resources.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <system_error>

#include "weft/metrics/log.hpp"

namespace weft::server {

std::size_t claim_descriptors() noexcept {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  const rlim_t total = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? limit.rlim_max : limit.rlim_cur;
  return total - std::min(total / 2, 256 + total / 64);
}

// Once a process has threads, each doubling of its table waits for every CPU to pass through the
// kernel's scheduler. That takes tens of milliseconds, in which no thread can open anything.
void grow_descriptor_table(std::size_t descriptors) noexcept {
  constexpr std::size_t most = 65'536;  // The table takes eight bytes for each.
  const int last = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, std::min(descriptors, most) - 1);
  if (last >= 0) close(last);
}

net::Acceptor listen_on(const config::Address& address, std::string_view key) {
  try {
    if (address.host.empty()) return net::Acceptor::on_all_interfaces(address.port);
    return net::Acceptor({address.host, address.port});
  } catch (const std::system_error& error) {
    throw std::runtime_error("cannot listen on " + to_string(address) + ": " +
                             error.code().message() + "; choose another address with --set " +
                             std::string(key) + "=HOST:PORT");
  }
}

Options scheduler_options(const config::Settings::Scheduler& settings, ThreadLocals usual) {
  return {.procs = settings.procs.value_or(0),
          .max_threads = settings.max_threads,
          .min_threads = settings.min_threads,
          .idle_thread_timeout = settings.idle_thread_timeout,
          .handoff = settings.handoff,
          .time_slice = settings.time_slice,
          .adapt = {.io_first = settings.adapt.io_first,
                    .grow_slice = settings.adapt.grow_slice,
                    .release_memory = settings.adapt.release_memory},
          .thread_locals =
              settings.thread_locals == ThreadLocals::automatic ? usual : settings.thread_locals,
          .stack_size = settings.stack_size ? settings.stack_size->bytes : 0,
          .survive_task_errors = true,
          .log = log_for_scheduler};
}

Options admin_scheduler_options(const Options& main) {
  return {.procs = 1,
          .max_threads = 16,
          .idle_thread_timeout = std::chrono::seconds(5),
          .thread_locals = main.thread_locals,
          .survive_task_errors = true,
          .name = "admin",
          .log = log_for_scheduler};
}

void set_up_log(const config::Settings::Log& settings) {
  set_log_level(settings.level);
  set_log_format(settings.format);
}

}  // namespace weft::server
