#include "system/signals.hpp"

#include <initializer_list>

#include "system/thread_context.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft {
namespace {

sigset_t all_signals_but(std::initializer_list<int> exceptions) noexcept {
  sigset_t signals;
  sigfillset(&signals);
  for (const int exception : exceptions) sigdelset(&signals, exception);
  return signals;
}

}  // namespace

ProcessSignalsBlocked::ProcessSignalsBlocked() noexcept
    : SignalsBlocked(all_signals_but(
          {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGPROF, SIGURG})) {}

detail::AllSignalsBlocked::AllSignalsBlocked() noexcept : SignalsBlocked(all_signals_but({})) {}

sigset_t detail::current_signal_mask() noexcept {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return mask;
}

void detail::spare_workers_from_sigpipe() noexcept {
  struct sigaction action{};
  sigaction(SIGPIPE, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int number) {
    if (thread_context.carrier) return;
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  sigaction(SIGPIPE, &action, nullptr);
}

}  // namespace weft
