// What `thread_local` is to a thread.
#pragma once

#include <cstdint>
#include <memory>

namespace weft {
namespace detail {

struct LocalValue {
  virtual ~LocalValue() = default;

  std::uint64_t key = 0;
  LocalValue* older = nullptr;
};

std::uint64_t new_local_key() noexcept;
LocalValue* find_local(std::uint64_t key) noexcept;
void add_local(std::uint64_t key, std::unique_ptr<LocalValue> value) noexcept;

}  // namespace detail

/// One `T` for each task (and each plain thread), value-initialised at first use and destroyed
/// when the task ends, newest first. Children do not inherit it.
template <class T>
class TaskLocal {
 public:
  TaskLocal() = default;
  TaskLocal(const TaskLocal&) = delete;
  TaskLocal& operator=(const TaskLocal&) = delete;

  /// The reference stays valid across waits.
  [[nodiscard]] T& get() const {
    if (detail::LocalValue* found = detail::find_local(key_)) {
      return static_cast<Holder*>(found)->value;
    }
    auto holder = std::make_unique<Holder>();
    T& value = holder->value;
    detail::add_local(key_, std::move(holder));
    return value;
  }

  T& operator*() const { return get(); }
  T* operator->() const { return &get(); }

 private:
  struct Holder : detail::LocalValue {
    T value{};
  };

  std::uint64_t key_ = detail::new_local_key();
};

}  // namespace weft
