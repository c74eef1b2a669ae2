#include "system/signals.hpp"

#include <initializer_list>

#include "system/thread_context.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft {

ProcessSignalsBlocked::ProcessSignalsBlocked() noexcept {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int own :
       {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGPROF, SIGURG}) {
    sigdelset(&blocked, own);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

ProcessSignalsBlocked::~ProcessSignalsBlocked() {
  pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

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
