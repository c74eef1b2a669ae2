#include "thread_locals/dormant_thread.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

#include <boost/context/detail/fcontext.hpp>

#include "system/futex.hpp"
#include "system/sanitizers.hpp"
#include "system/signals.hpp"

// glibc's other name for `clone`. ThreadSanitizer takes the usual one for a fork.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...);

namespace weft::detail {
namespace {

namespace machine = boost::context::detail;

// Below a suspended function's saved registers nothing is in use, but leave its red zone alone.
constexpr std::ptrdiff_t red_zone = 128;

template <class Field>
Field* field_of(const ControlBlock& block, std::ptrdiff_t offset) noexcept {
  return reinterpret_cast<Field*>(block.thread_pointer + offset);
}

// The kernel kept the CPU's number in the block. Marked so, `sched_getcpu` asks anew each time.
void forget_cpu([[maybe_unused]] const ControlBlock& block) noexcept {
#if __has_include(<sys/rseq.h>)
  field_of<rseq>(block, __rseq_offset)->cpu_id = RSEQ_CPU_ID_REGISTRATION_FAILED;
#endif
}

WEFT_UNINSTRUMENTED int resume_start_function(void* registers) {
  machine::jump_fcontext(registers, nullptr);
  __builtin_unreachable();
}

}  // namespace

/// What a new thread shares with its creator, on the creator's stack.
struct DormantThread::Birth {
  static void* start(void* birth) {
    // AddressSanitizer frees its signal stack when the thread ends, and asks the kernel for it.
    stack_t signal_stack{};
    if (__asan_unpoison_memory_region) sigaltstack(nullptr, &signal_stack);
    static_cast<Birth*>(birth)->born.block_ = ControlBlock::current();
    suspend(birth);

    // Here it is on the kernel thread that `finish` has made.
    if (signal_stack.ss_sp) sigaltstack(&signal_stack, nullptr);
    return nullptr;
  }

  WEFT_UNINSTRUMENTED static void suspend(void* birth) {
    constexpr std::size_t own_frame = 512;
    auto* below = static_cast<std::byte*>(__builtin_frame_address(0)) - own_frame;
    if (__tsan_release) __tsan_release(birth);
    machine::jump_fcontext(machine::make_fcontext(below, own_frame, exit_kernel_thread), birth);
    if (__tsan_acquire) __tsan_acquire(__builtin_thread_pointer());
  }

  // The raw call skips glibc's teardown. The kernel then clears a word of the creator's, and not
  // the one by which glibc would learn that the thread has ended.
  WEFT_UNINSTRUMENTED static void exit_kernel_thread(machine::transfer_t from) {
    Birth& birth = *static_cast<Birth*>(from.data);
    birth.born.suspended_ = from.fctx;
    syscall(SYS_set_tid_address, &birth.has_kernel_thread);
    syscall(SYS_exit, 0);
  }

  DormantThread born;
  std::atomic<std::uint32_t> has_kernel_thread{1};
};

std::optional<DormantThread> DormantThread::create(std::span<std::byte> memory) noexcept {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory.data(), memory.size());
  Birth birth;
  pthread_t handle{};
  const CredentialsUnchanged unchanged;
  const AllSignalsBlocked signals;
  const int error = pthread_create(&handle, &attributes, Birth::start, &birth);
  pthread_attr_destroy(&attributes);
  if (error != 0) return std::nullopt;
  while (birth.has_kernel_thread != 0) {
    syscall(SYS_futex, &birth.has_kernel_thread, FUTEX_WAIT, 1, nullptr);
  }
  if (__tsan_acquire) __tsan_acquire(&birth);
  birth.born.handle_ = handle;
  *field_of<pid_t>(birth.born.block_, control_block_layout.thread_id) = no_thread_id;
  forget_cpu(birth.born.block_);
  return birth.born;
}

std::byte* DormantThread::free_top() const noexcept {
  constexpr std::uintptr_t alignment = 64;
  std::byte* top = static_cast<std::byte*>(suspended_) - red_zone;
  return top - reinterpret_cast<std::uintptr_t>(top) % alignment;
}

bool DormantThread::finish(TimePoint give_up) const noexcept {
  // As `pthread_create` sets them.
  constexpr int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_SIGHAND |
                        CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
  block_.context->carrier = nullptr;  // To its destructors it is a plain thread.
  if (__tsan_release) __tsan_release(block_.thread_pointer);
  {
    const CredentialsUnchanged unchanged;
    const AllSignalsBlocked signals;
    const ControlBlockLayout& layout = control_block_layout;
    if (__clone(resume_start_function, free_top(), flags, suspended_,
                field_of<pid_t>(block_, layout.thread_id), block_.thread_pointer,
                field_of<pid_t>(block_, layout.join_word)) < 0) {
      return false;
    }
  }
  if (give_up == never) return pthread_join(handle_, nullptr) == 0;
  timespec limit{};
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_sec += std::chrono::ceil<std::chrono::seconds>(give_up - Clock::now()).count();
  return pthread_timedjoin_np(handle_, nullptr, &limit) == 0;
}

}  // namespace weft::detail
