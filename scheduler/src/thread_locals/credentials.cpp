#include "thread_locals/credentials.hpp"

#include <grp.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>

#include "system/interpose.hpp"
#include "weft/scheduler/detail/scope_exit.hpp"
#include "weft/scheduler/detail/spin_lock.hpp"

namespace weft::detail {
namespace {

pthread_rwlock_t credentials_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
// A child of `fork` has one thread, and a copy of locks that others may have held.
constinit std::atomic<pid_t> process_with_carriers{0};
constinit std::atomic<bool> has_dormant_threads{false};

constinit SpinLock registering;  // Guards the list.
constinit Carrier* first_carrier = nullptr;

bool fence_all_threads() noexcept {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
         syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

// False, with errno set, if that cannot be made sure.
bool pause_switches() noexcept {
  if (!has_dormant_threads) return true;
  credentials_changing = true;
  if (!fence_all_threads()) return false;
  const std::scoped_lock lock(registering);
  for (const Carrier* carrier = first_carrier; carrier; carrier = carrier->next_registered) {
    while (carrier->switching != 0) sched_yield();
  }
  return true;
}

template <class... Ids>
int change_credentials(int (*change)(Ids...), Ids... ids) {
  if (process_with_carriers != getpid()) return change(ids...);
  pthread_rwlock_wrlock(&credentials_lock);
  const ScopeExit resume([] {
    credentials_changing = false;
    pthread_rwlock_unlock(&credentials_lock);
  });
  return pause_switches() ? change(ids...) : -1;
}

[[gnu::constructor]] void note_this_process() noexcept { process_with_carriers = getpid(); }

}  // namespace

constinit std::atomic<bool> credentials_changing{false};

CarrierRegistration::CarrierRegistration(Carrier& carrier) noexcept : carrier_(carrier) {
  const std::scoped_lock lock(registering);
  carrier.next_registered = std::exchange(first_carrier, &carrier);
}

CarrierRegistration::~CarrierRegistration() {
  const std::scoped_lock lock(registering);
  Carrier** link = &first_carrier;
  while (*link != &carrier_) link = &(*link)->next_registered;
  *link = carrier_.next_registered;
}

CredentialsUnchanged::CredentialsUnchanged() noexcept {
  note_this_process();  // The program may have forked to be a daemon.
  pthread_rwlock_rdlock(&credentials_lock);
  has_dormant_threads = true;
}

CredentialsUnchanged::~CredentialsUnchanged() { pthread_rwlock_unlock(&credentials_lock); }

WEFT_UNINSTRUMENTED void await_new_credentials(Carrier& carrier) noexcept {
  do {
    carrier.switching.store(0);
    while (credentials_changing) sched_yield();
    carrier.switching.store(1);
  } while (credentials_changing);
}

}  // namespace weft::detail

using weft::detail::change_credentials;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
WEFT_INTERPOSE(setuid, uid_t user) noexcept { return change_credentials(WEFT_NEXT(setuid), user); }
WEFT_INTERPOSE(seteuid, uid_t effective) noexcept {
  return change_credentials(WEFT_NEXT(seteuid), effective);
}
WEFT_INTERPOSE(setreuid, uid_t real, uid_t effective) noexcept {
  return change_credentials(WEFT_NEXT(setreuid), real, effective);
}
WEFT_INTERPOSE(setresuid, uid_t real, uid_t effective, uid_t saved) noexcept {
  return change_credentials(WEFT_NEXT(setresuid), real, effective, saved);
}
WEFT_INTERPOSE(setgid, gid_t group) noexcept {
  return change_credentials(WEFT_NEXT(setgid), group);
}
WEFT_INTERPOSE(setegid, gid_t effective) noexcept {
  return change_credentials(WEFT_NEXT(setegid), effective);
}
WEFT_INTERPOSE(setregid, gid_t real, gid_t effective) noexcept {
  return change_credentials(WEFT_NEXT(setregid), real, effective);
}
WEFT_INTERPOSE(setresgid, gid_t real, gid_t effective, gid_t saved) noexcept {
  return change_credentials(WEFT_NEXT(setresgid), real, effective, saved);
}
WEFT_INTERPOSE(setgroups, size_t count, const gid_t* groups) noexcept {
  return change_credentials(WEFT_NEXT(setgroups), count, groups);
}
WEFT_INTERPOSE(initgroups, const char* user, gid_t group) {
  return change_credentials(WEFT_NEXT(initgroups), user, group);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
