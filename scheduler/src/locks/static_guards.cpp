// The lock around the initialiser of a function's static, as the Itanium C++ ABI defines it. These
// are whole functions, not wrappers, since with a static libstdc++ there is no other to call. The
// bits are libstdc++'s, so the two can meet on one guard.
#include <cxxabi.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "locks/held_locks.hpp"
#include "system/sanitizers.hpp"
#include "weft/scheduler/errno.hpp"

namespace {

using Guard = __cxxabiv1::__guard;

constexpr std::uint32_t guard_done = 1;  // The compiler's inline test reads this byte.
constexpr std::uint32_t guard_running = 1U << 8U;
constexpr std::uint32_t guard_awaited = 1U << 16U;

std::atomic_ref<std::uint32_t> state_of(Guard* guard) noexcept {
  return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(guard));
}

bool begin_initialiser(Guard* guard) noexcept {
  for (std::uint32_t state = 0; !state_of(guard).compare_exchange_strong(state, guard_running);
       state = 0) {
    if (state & guard_done) return false;
    if (!state_of(guard).compare_exchange_strong(state, state | guard_awaited)) continue;
    const int saved_errno = errno;
    syscall(SYS_futex, guard, FUTEX_WAIT, state | guard_awaited, nullptr);
    errno = saved_errno;
  }
  return true;
}

void end_initialiser(Guard* guard, std::uint32_t state) noexcept {
  weft::detail::count_unlock();
  if (__tsan_release) __tsan_release(guard);
  if (state_of(guard).exchange(state) & guard_awaited) {
    syscall(SYS_futex, guard, FUTEX_WAKE, INT_MAX);
  }
}

}  // namespace

// Weak, since clang's ThreadSanitizer brings its own.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
namespace __cxxabiv1 {  // NOLINT(readability-identifier-naming)
extern "C" {

[[gnu::weak]] int __cxa_guard_acquire(Guard* guard) {
  bool must_run = false;
  weft::detail::count_attempt([&] { return must_run = begin_initialiser(guard); });
  if (__tsan_acquire) __tsan_acquire(guard);
  return must_run ? 1 : 0;
}

[[gnu::weak]] void __cxa_guard_release(Guard* guard) noexcept {
  end_initialiser(guard, guard_done);
}

[[gnu::weak]] void __cxa_guard_abort(Guard* guard) noexcept { end_initialiser(guard, 0); }
}
}  // namespace __cxxabiv1
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
