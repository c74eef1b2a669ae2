#pragma once

#include <pthread.h>

#include <csignal>
#include <optional>
#include <span>

#include "thread_locals/control_block.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::detail {

/// A thread that is alive to glibc, and so gets the variables of libraries that are loaded later,
/// but that has no kernel thread. Its start function is suspended at the top of its stack. Any
/// carrier can take on its control block, and use the rest of the stack.
class DormantThread {
 public:
  /// Needs `find_layout`. `memory` becomes its stack and its thread-local storage, and must stay
  /// mapped until `finish` succeeds. Empty if the system has no thread to give.
  static std::optional<DormantThread> create(std::span<std::byte> memory) noexcept;

  [[nodiscard]] const ControlBlock& block() const noexcept { return block_; }
  /// The stack is free below this.
  [[nodiscard]] std::byte* free_top() const noexcept;

  /// Gives it a kernel thread on which it returns from its start function, and joins that. glibc
  /// runs its destructors on the way. This overwrites the free part of the stack, so call it on a
  /// copy that lies elsewhere. False if there is no thread for it, or `give_up` comes.
  [[nodiscard]] bool finish(TimePoint give_up = never) const noexcept;

 private:
  struct Birth;

  pthread_t handle_{};
  ControlBlock block_;
  void* suspended_ = nullptr;  // The start function's registers.
};

}  // namespace weft::detail
