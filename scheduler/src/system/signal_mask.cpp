#include "weft/scheduler/signal_mask.hpp"

#include <initializer_list>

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

}  // namespace weft
