#include "stacks/stack_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <limits>
#include <new>

namespace weft::detail {
namespace {

constexpr int madv_guard_install = 102;  // Linux 6.13; older headers lack the name.
constexpr std::size_t header_size = (sizeof(Stack) + 15) / 16 * 16;

bool kernel_has_guard_markers() noexcept {
  const std::size_t page = getpagesize();
  void* probe = mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return false;
  const bool works = madvise(probe, page, madv_guard_install) == 0;
  munmap(probe, page);
  return works;
}

// Each mprotect guard costs two mappings. An eighth of the limit is left for malloc and threads,
// which fail less gracefully than a new task does.
std::size_t most_mprotected_stacks() {
  std::size_t max_map_count = 65530;
  std::ifstream("/proc/sys/vm/max_map_count") >> max_map_count;
  return max_map_count / 8 * 7 / 2;
}

std::size_t whole_pages(std::size_t size) noexcept {
  const std::size_t page = getpagesize();
  return (size + page - 1) / page * page;
}

}  // namespace

StackPool::StackPool(std::size_t stack_size, StackGuards guards, void (*entry)())
    : block_size_(Stack::guard_size + whole_pages(stack_size)),
      guard_markers_(guards == StackGuards::automatic && kernel_has_guard_markers()),
      entry_(entry),
      blocks_(block_size_,
              guard_markers_ ? std::numeric_limits<std::size_t>::max() : most_mprotected_stacks(),
              [this](BlockPool::Block block) {
                return (guard_markers_
                            ? madvise(block.memory, Stack::guard_size, madv_guard_install)
                            : mprotect(block.memory, Stack::guard_size, PROT_NONE)) == 0;
              }) {}

Stack* StackPool::take() noexcept {
  const BlockPool::Block block = blocks_.take();
  if (!block.memory) return nullptr;
  std::byte* header = block.memory + block_size_ - header_size;
  return new (header) Stack{Context({block.memory + Stack::guard_size, header}, entry_), block};
}

void StackPool::give(Stack& stack) noexcept {
  stack.context.abandon();
  blocks_.give(stack.block);
}

}  // namespace weft::detail
