// Keeps signals that are sent to the process away from a library's own threads.
#pragma once

#include <csignal>

namespace weft {

/// Blocks `signals` on the calling thread for the scope.
class SignalsBlocked {
 public:
  explicit SignalsBlocked(const sigset_t& signals) noexcept {
    pthread_sigmask(SIG_BLOCK, &signals, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

/// A thread that is started in its scope is born with those signals blocked. Faults still get
/// through, as do SIGPROF for profilers and SIGURG for task listings.
struct ProcessSignalsBlocked : SignalsBlocked {
  ProcessSignalsBlocked() noexcept;
};

}  // namespace weft
