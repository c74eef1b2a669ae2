#include "thread_locals/control_block.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>
#include <span>

#include "system/opaque.hpp"
#include "system/sanitizers.hpp"
#include "weft/scheduler/errno.hpp"

namespace weft::detail {
namespace {

clockid_t own_cpu_clock() noexcept {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

// Another field may hold the same number by chance. glibc makes a thread's CPU clock from the id in
// its block, so the right field is the one that changes the clock.
WEFT_UNINSTRUMENTED std::byte* find_own_thread_id() noexcept {
  constexpr std::size_t fields_searched = 256;
  const pid_t id = gettid();
  const clockid_t clock = own_cpu_clock();
  auto* fields = reinterpret_cast<volatile pid_t*>(pthread_self());
  for (volatile pid_t* field = fields; field < fields + fields_searched; ++field) {
    if (*field != id) continue;
    *field = no_thread_id;
    const bool matters = own_cpu_clock() != clock;
    *field = id;
    if (matters) return reinterpret_cast<std::byte*>(const_cast<pid_t*>(field));
  }
  return nullptr;
}

}  // namespace

constinit ControlBlockLayout control_block_layout;

WEFT_OPAQUE ControlBlock ControlBlock::current() noexcept {
  return {.thread_pointer = static_cast<std::byte*>(__builtin_thread_pointer()),
          .context = &thread_context,
          .error_number = &errno,
          .exceptions = reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals())};
}

bool find_layout() noexcept {
  ControlBlockLayout& layout = control_block_layout;
#if defined(__x86_64__)
  constexpr unsigned long fsgsbase = 2;
  layout.may_write_register = (getauxval(AT_HWCAP2) & fsgsbase) != 0;
#elif !defined(__aarch64__)
  return false;
#endif
  const CredentialsUnchanged unchanged;
  std::byte* const base = ControlBlock::current().thread_pointer;
  std::byte* const id = find_own_thread_id();
  if (!id) return false;
  layout.thread_id = id - base;
  std::byte* join_word = id;  // If the kernel will not say, the self-check tries the likely one.
  prctl(PR_GET_TID_ADDRESS, &join_word);
  layout.join_word = join_word - base;
  if (std::byte* list = nullptr;
      syscall(SYS_get_robust_list, 0, &list, &layout.robust_list_size) == 0) {
    layout.robust_list = list - base;
  }
  return true;
}

void register_robust_list() noexcept {
  const ControlBlockLayout& layout = control_block_layout;
  if (layout.robust_list_size == 0) return;
  syscall(SYS_set_robust_list, ControlBlock::current().thread_pointer + layout.robust_list,
          layout.robust_list_size);
}

}  // namespace weft::detail
