// A lock for many readers or one writer.
#pragma once

#include "weft/scheduler/detail/wait.hpp"

namespace weft {

/// Fits `std::shared_lock` and `std::scoped_lock`, and is otherwise like `Mutex`. It is given out
/// in the order of asking, so neither side starves, and a reader must not take it twice.
class SharedMutex {
 public:
  SharedMutex() = default;
  SharedMutex(const SharedMutex&) = delete;
  SharedMutex& operator=(const SharedMutex&) = delete;

  void lock() noexcept { take(Role::writer); }
  bool try_lock() noexcept { return try_take(Role::writer); }
  void unlock() noexcept { release(); }

  void lock_shared() noexcept { take(Role::reader); }
  bool try_lock_shared() noexcept { return try_take(Role::reader); }
  void unlock_shared() noexcept { release(); }

 private:
  enum class Role : bool { reader, writer };
  struct Applicant;

  void take(Role role) noexcept;
  bool try_take(Role role) noexcept;
  void release() noexcept;
  bool admit(Role role) noexcept;

  detail::SpinLock guard_;  // Guards the rest.
  Role held_by_ = Role::reader;
  unsigned holders_ = 0;
  detail::WaitQueue waiters_;
};

}  // namespace weft
