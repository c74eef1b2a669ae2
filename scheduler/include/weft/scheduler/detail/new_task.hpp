#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "weft/scheduler/detail/scope_exit.hpp"

namespace weft {
struct TaskOptions;
}

namespace weft::detail {

class Runtime;
struct Task;

/// A task's function, held in place if it is small.
struct TaskBody {
  /// Calls the function once and destroys it, even if it throws.
  void (*run)(void* storage) = nullptr;
  alignas(std::max_align_t) std::byte storage[64];

  template <class F>
  void assign(F&& function) {
    using Function = std::decay_t<F>;
    static_assert(std::is_invocable_v<Function&>, "a task's function takes no arguments");
    if constexpr (sizeof(Function) <= sizeof(storage) &&
                  alignof(Function) <= alignof(std::max_align_t)) {
      ::new (static_cast<void*>(storage)) Function(std::forward<F>(function));
      run = [](void* stored) {
        Function* held = std::launder(static_cast<Function*>(stored));
        const ScopeExit destroy([held] { std::destroy_at(held); });
        static_cast<void>((*held)());
      };
    } else {
      assign([boxed = std::make_unique<Function>(std::forward<F>(function))] {
        static_cast<void>((*boxed)());
      });
    }
  }
};

/// A task between its allocation and its start, while user code moves the function in.
class NewTask {
 public:
  /// A null `runtime` means the calling task's.
  NewTask(Runtime* runtime, const TaskOptions& options);
  NewTask(const NewTask&) = delete;
  NewTask& operator=(const NewTask&) = delete;
  ~NewTask() {
    if (task_) discard();
  }

  [[nodiscard]] Task& task() const noexcept { return *task_; }
  [[nodiscard]] TaskBody& body() const noexcept;
  void inherit_locals();
  void start() noexcept;

 private:
  void discard() noexcept;

  Task* task_;
};

}  // namespace weft::detail
