#include "system/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "weft/scheduler/errno.hpp"

namespace weft::detail {

bool futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected,
                TimePoint until) noexcept {
  const timespec time = to_timespec(until);
  const long result = syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                              until == never ? nullptr : &time, nullptr, FUTEX_BITSET_MATCH_ANY);
  return result == 0 || errno != ETIMEDOUT;
}

void futex_wake(std::atomic<std::uint32_t>* word) noexcept {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace weft::detail
