// For code that needs a thread to itself.
#pragma once

#include <utility>

namespace weft {

/// Keeps the task on its kernel thread until the end of the scope, for what the kernel keeps there,
/// such as a signal mask or a namespace. With shared thread-locals, it keeps those too.
///
/// The constructor waits until the task's route may take another thread, and can throw `Cancelled`.
class [[nodiscard]] Pin {
 public:
  Pin();
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin();
};

namespace detail {

class BlockingScope {
 public:
  BlockingScope();
  BlockingScope(const BlockingScope&) = delete;
  BlockingScope& operator=(const BlockingScope&) = delete;
  ~BlockingScope();

 private:
  Pin pin_;
};

class RareBlockScope {
 public:
  RareBlockScope() noexcept;
  RareBlockScope(const RareBlockScope&) = delete;
  RareBlockScope& operator=(const RareBlockScope&) = delete;
  ~RareBlockScope();

 private:
  bool outer_ = false;
};

}  // namespace detail

/// Calls `function`, which may block its thread, while other tasks go on. It waits for a thread as
/// `Pin` does, and stays on that thread until `function` returns.
template <class F>
decltype(auto) blocking(F&& function) {
  const detail::BlockingScope scope;
  return std::forward<F>(function)();
}

/// For a call that nearly always returns at once, such as a read of a cached file. Nothing is
/// arranged for it: should it block, the monitor takes the processor as from any task, but logs no
/// warning. `function` must not wait as a task.
template <class F>
decltype(auto) rarely_blocking(F&& function) {
  const detail::RareBlockScope scope;
  return std::forward<F>(function)();
}

}  // namespace weft
