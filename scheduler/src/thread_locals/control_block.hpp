// How a task gets thread-local storage of its own, on an unchanged C library.
//
// To glibc a thread is a *control block*, with the thread-local variables laid out beside it. One
// register, the *thread pointer*, says which block is in force. `thread_local`, pthread keys,
// `errno`, `pthread_self()` and the C++ exception state are all found through that register. So:
//
//   dormant_thread.hpp   Each stack is born as a real thread, whose kernel thread then exits behind
//                        glibc's back. A stack and a complete control block remain.
//   this file            A switch to that stack also sets the thread pointer, and moves the
//                        kernel's thread id into the block, where locks and signals look for it.
//   credentials.hpp      `setuid` finds threads by those ids, so switches pause while it runs.
//   self_check.hpp       The block's layout is glibc's own business, so it is found, and all of
//                        the above is tried, before any task relies on it.
//   program.hpp          A program with no thread-locals needs none of this.
//
// Copying variables at each switch would break every pointer into them. Building the block by hand
// needs a patched glibc, and a later `dlopen` would not know of it.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <optional>

#include "system/carrier.hpp"
#include "system/thread_context.hpp"
#include "thread_locals/credentials.hpp"

namespace weft::detail {

/// The id in a block that no kernel thread is on. No thread can have it, so glibc's signals to the
/// block fail. With 0, `pthread_join` would take the thread for ended, and with -1 it would fail.
inline constexpr pid_t no_thread_id = 0x3fffffff;

/// The C++ runtime's per-thread record, as the Itanium ABI lays it out.
struct ExceptionState {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

/// Where one set of thread-local storage keeps what a switch has to touch.
struct ControlBlock {
  /// The one in force.
  static ControlBlock current() noexcept;

  std::byte* thread_pointer = nullptr;
  ThreadContext* context = nullptr;
  int* error_number = nullptr;
  ExceptionState* exceptions = nullptr;
};

/// What is the same for every control block. Offsets are from the thread pointer.
struct ControlBlockLayout {
  std::ptrdiff_t thread_id = 0;
  /// Of the word that the kernel clears for `pthread_join`: the id, up to glibc 2.41.
  std::ptrdiff_t join_word = 0;
  std::ptrdiff_t robust_list = 0;
  std::size_t robust_list_size = 0;  ///< 0 if there is none.
  bool may_write_register = false;   ///< Otherwise it takes a system call.
};
extern constinit ControlBlockLayout control_block_layout;

/// Fills that in, on a thread that nothing joins meanwhile. False if it cannot. Throws
/// `std::system_error` if there is no second thread to be had.
bool find_layout();

/// The start of one thread's control block, and the id that is somewhere in it.
struct IdSearch {
  pid_t id = 0;
  std::array<pid_t, 256> fields{};
};

/// It takes two threads, since half of a pointer can equal one thread's id by chance.
std::optional<std::size_t> field_with_id(const IdSearch& one, const IdSearch& other) noexcept;

/// Tells the kernel where the robust mutexes of the block in force are listed, so that it can free
/// them should the process die.
void register_robust_list() noexcept;

[[gnu::always_inline]] inline void set_thread_pointer(std::byte* pointer) noexcept {
#if defined(__x86_64__)
  if (control_block_layout.may_write_register) [[likely]] {
    asm volatile("wrfsbase %0" : : "r"(pointer) : "memory");
  } else {
    long call = 158;  // arch_prctl(ARCH_SET_FS), without the C library, whose errno is moving.
    asm volatile("syscall" : "+a"(call) : "D"(0x1002), "S"(pointer) : "rcx", "r11", "memory");
  }
#elif defined(__aarch64__)
  asm volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
#endif
}

/// Moves the calling kernel thread from the block in force, `from`, to `to`. The caller is
/// WEFT_UNINSTRUMENTED, and uses no thread-local until it has changed stacks too.
[[gnu::always_inline]] inline void move_thread(Carrier& carrier, const ControlBlock& from,
                                               const ControlBlock& to) noexcept {
  const std::ptrdiff_t offset = control_block_layout.thread_id;
  auto* old_id = reinterpret_cast<volatile pid_t*>(from.thread_pointer + offset);
  auto* new_id = reinterpret_cast<volatile pid_t*>(to.thread_pointer + offset);
  begin_switch(carrier);
  // In this order, a signal handler finds a whole thread at any instruction.
  to.context->carrier = from.context->carrier;
  *new_id = *old_id;
  set_thread_pointer(to.thread_pointer);
  *old_id = no_thread_id;
  end_switch(carrier);
}

}  // namespace weft::detail
