#include "thread_locals/control_block.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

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

volatile pid_t* own_fields() noexcept { return reinterpret_cast<volatile pid_t*>(pthread_self()); }

WEFT_UNINSTRUMENTED pid_t own_field(std::size_t index) noexcept { return own_fields()[index]; }

IdSearch search_own_block() noexcept {
  IdSearch search{.id = gettid()};
  for (std::size_t index = 0; index < search.fields.size(); ++index) {
    search.fields[index] = own_field(index);
  }
  return search;
}

// glibc makes a thread's CPU clock from the id in its block, so the right field changes the clock.
WEFT_UNINSTRUMENTED bool is_thread_id(volatile pid_t* field) noexcept {
  const clockid_t clock = own_cpu_clock();
  const pid_t id = *field;
  *field = no_thread_id;
  const bool matters = own_cpu_clock() != clock;
  *field = id;
  return matters;
}

}  // namespace

constinit ControlBlockLayout control_block_layout;

WEFT_OPAQUE ControlBlock ControlBlock::current() noexcept {
  return {.thread_pointer = static_cast<std::byte*>(__builtin_thread_pointer()),
          .context = &thread_context,
          .error_number = &errno,
          .exceptions = reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals())};
}

std::optional<std::size_t> field_with_id(const IdSearch& one, const IdSearch& other) noexcept {
  for (std::size_t index = 0; index < one.fields.size(); ++index) {
    if (one.fields[index] == one.id && other.fields[index] == other.id) return index;
  }
  return std::nullopt;
}

bool find_layout() {
  ControlBlockLayout& layout = control_block_layout;
#if defined(__x86_64__)
  constexpr unsigned long fsgsbase = 2;
  layout.may_write_register = (getauxval(AT_HWCAP2) & fsgsbase) != 0;
#elif !defined(__aarch64__)
  return false;
#endif
  IdSearch other;
  std::thread([&other] { other = search_own_block(); }).join();
  const std::optional<std::size_t> index = field_with_id(search_own_block(), other);
  const CredentialsUnchanged unchanged;
  if (!index || !is_thread_id(own_fields() + *index)) return false;
  std::byte* const base = ControlBlock::current().thread_pointer;
  auto* const id = reinterpret_cast<std::byte*>(const_cast<pid_t*>(own_fields() + *index));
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
