#include "stacks/stack_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <limits>

#include "weft/scheduler/errno.hpp"

namespace weft::detail {
namespace {

constexpr int madv_guard_install = 102;  // Linux 6.13; older headers lack the name.

// An emulator may accept any advice and do nothing, so see that the kernel cannot read the page.
bool guard_markers_work() noexcept {
  const std::size_t page = getpagesize();
  void* probe = mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return false;
  const bool works = madvise(probe, page, madv_guard_install) == 0 &&
                     syscall(SYS_faccessat, AT_FDCWD, probe, F_OK) != 0 && errno == EFAULT;
  munmap(probe, page);
  return works;
}

std::size_t whole_pages(std::size_t size) noexcept {
  const std::size_t page = getpagesize();
  return (size + page - 1) / page * page;
}

}  // namespace

// Each mprotect guard costs two mappings. An eighth of the limit is left for malloc and threads,
// which fail less gracefully than a new task does.
std::optional<std::size_t> most_guarded_stacks(StackGuards guards) {
  if (guards == StackGuards::automatic && guard_markers_work()) return std::nullopt;
  std::size_t max_map_count = 65530;
  std::ifstream("/proc/sys/vm/max_map_count") >> max_map_count;
  return max_map_count / 8 * 7 / 2;
}

StackMemory::StackMemory(std::size_t size, std::size_t guard_size, std::optional<std::size_t> most)
    : size_(whole_pages(size)),
      guard_size_(guard_size),
      most_(most),
      blocks_(guard_size_ + size_, most_.value_or(std::numeric_limits<std::size_t>::max()),
              [this](BlockPool::Block block) {
                return (most_ ? mprotect(block.memory, guard_size_, PROT_NONE)
                              : madvise(block.memory, guard_size_, madv_guard_install)) == 0;
              }) {}

}  // namespace weft::detail
