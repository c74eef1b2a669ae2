// Linux keeps user and group ids for each thread, so glibc's `setuid` and its kin signal every
// thread that it lists, by the id in its control block. A worker that moved to another block during
// that walk could be missed, and would keep its privileges. Weft interposes those functions, and
// holds all such moves back while one runs:
//
//   a switch                          setuid
//   1. set `switching`                1. set `credentials_changing`
//   2. if `credentials_changing`,     2. wait until no carrier is `switching`
//      step back and wait
//
// Each side needs a fence between its steps. Switches are frequent, so they have none, and `setuid`
// pays for both with a membarrier. tests/model/credentials.pml checks this.
#pragma once

#include <atomic>

#include "system/carrier.hpp"

namespace weft::detail {

extern constinit std::atomic<bool> credentials_changing;

/// Makes a carrier known to `setuid` for the scope.
class CarrierRegistration {
 public:
  explicit CarrierRegistration(Carrier& carrier) noexcept;
  CarrierRegistration(const CarrierRegistration&) = delete;
  CarrierRegistration& operator=(const CarrierRegistration&) = delete;
  ~CarrierRegistration();

 private:
  Carrier& carrier_;
};

/// Holds `setuid` off for the scope, in which a kernel thread comes or goes unknown to glibc.
class CredentialsUnchanged {
 public:
  CredentialsUnchanged() noexcept;
  CredentialsUnchanged(const CredentialsUnchanged&) = delete;
  CredentialsUnchanged& operator=(const CredentialsUnchanged&) = delete;
  ~CredentialsUnchanged();
};

void await_new_credentials(Carrier& carrier) noexcept;

[[gnu::always_inline]] inline void begin_switch(Carrier& carrier) noexcept {
  // Relaxed: the membarrier orders this store before the load, and the signal fence stops the
  // compiler from swapping them.
  carrier.switching.store(1, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (credentials_changing.load()) [[unlikely]]
    await_new_credentials(carrier);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

[[gnu::always_inline]] inline void end_switch(Carrier& carrier) noexcept {
  carrier.switching.store(0, std::memory_order_release);  // Pairs with `setuid`'s wait.
}

}  // namespace weft::detail
