// For code that needs a thread to itself.
#pragma once

#include <utility>

namespace weft {

/// Keeps the task on its thread until the end of the scope, so that it can hold a `std::mutex` or
/// use a `thread_local` across a wait. The thread counts toward `max_threads`.
///
/// The constructor waits while only `procs` threads are left under that cap, so pin first and lock
/// second. That wait can throw `Cancelled`.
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

}  // namespace detail

/// Calls `function`, which may block its thread, while other tasks go on. It waits for a thread as
/// `Pin` does, and stays on that thread until `function` returns.
template <class F>
decltype(auto) blocking(F&& function) {
  const detail::BlockingScope scope;
  return std::forward<F>(function)();
}

}  // namespace weft
