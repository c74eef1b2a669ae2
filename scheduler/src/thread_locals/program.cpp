#include "thread_locals/program.hpp"

#include <pthread.h>
#include <threads.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "system/interpose.hpp"
#include "system/thread_context.hpp"
#include "weft/scheduler/machine.hpp"

namespace weft::detail {
namespace {

template <class Visit>
void for_each_module(Visit visit) noexcept {
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* visitor) {
        std::size_t thread_locals = 0;
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          if (segment.p_type == PT_TLS) thread_locals = segment.p_memsz;
        }
        const std::string_view path = module->dlpi_name;
        (*static_cast<Visit*>(visitor))(path.substr(path.rfind('/') + 1), thread_locals);
        return 0;
      },
      &visit);
}

bool scheduler_needs(std::string_view library) noexcept {
  constexpr std::array needed{"ld-linux",     "linux-vdso.", "libc.so",         "libm.so",
                              "libstdc++.so", "libgcc_s.so", "libboost_context"};
  return std::ranges::any_of(needed, [&](const char* start) { return library.starts_with(start); });
}

// glibc takes a thread's variables out of its stack, and would leave next to nothing of it.
[[gnu::constructor(101)]] void make_room_in_every_thread() noexcept {
  const ThreadLocalBytes bytes = thread_local_bytes();
  if (bytes.without_sanitizers <= large_thread_locals) return;
  pthread_attr_t defaults;
  if (pthread_getattr_default_np(&defaults) != 0) return;
  std::size_t size = 0;
  pthread_attr_getstacksize(&defaults, &size);
  pthread_attr_setstacksize(&defaults, size + bytes.in_all);
  pthread_setattr_default_np(&defaults);
  pthread_attr_destroy(&defaults);
}

}  // namespace

constinit bool program_has_keys = false;

ThreadLocalBytes thread_local_bytes() noexcept {
  ThreadLocalBytes bytes;
  for_each_module([&bytes](std::string_view name, std::size_t size) {
    bytes.in_all += size;
    if (name.find("san.so") == std::string_view::npos) bytes.without_sanitizers += size;
  });
  return bytes;
}

ProgramWatch::ProgramWatch() noexcept {
  bool plain = true;
  for_each_module([&](std::string_view name, std::size_t thread_locals) {
    const bool is_program = name.empty();
    plain = plain && (is_program ? thread_locals <= sizeof(ThreadContext) : scheduler_needs(name));
    // Here, since the dynamic linker holds the lock on its list during the call.
    last_library_ = plain ? _r_debug.r_map : nullptr;
    while (last_library_ && last_library_->l_next) last_library_ = last_library_->l_next;
  });
}

}  // namespace weft::detail

std::uint64_t weft::thread_local_size() noexcept {
  return detail::thread_local_bytes().without_sanitizers;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
WEFT_INTERPOSE(pthread_key_create, pthread_key_t* key, void (*destructor)(void*)) noexcept {
  __atomic_store_n(&weft::detail::program_has_keys, true, __ATOMIC_RELAXED);
  return WEFT_NEXT(pthread_key_create)(key, destructor);
}

WEFT_INTERPOSE(tss_create, tss_t* key, tss_dtor_t destructor) {
  __atomic_store_n(&weft::detail::program_has_keys, true, __ATOMIC_RELAXED);
  return WEFT_NEXT(tss_create)(key, destructor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
