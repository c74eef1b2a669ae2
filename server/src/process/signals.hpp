#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

namespace weft::server {

/// Catches signals from its construction on. It has its own `io_context`, so that no completion
/// handler of the program's can hold one up.
class Signals {
 public:
  explicit Signals(std::initializer_list<int> numbers);
  ~Signals();

  /// Blocks the thread, and calls `on_signal` on it for each signal, until `stop`.
  void deliver(const std::function<void(int)>& on_signal);
  /// From any thread, and also before `deliver`.
  void stop() noexcept;

 private:
  struct Catcher;

  std::unique_ptr<Catcher> catcher_;
};

}  // namespace weft::server
