// What `thread_local` is to a thread.
#pragma once

#include <cstdint>
#include <memory>

namespace weft {
namespace detail {

struct LocalValue {
  virtual ~LocalValue() = default;
  /// Null unless children inherit it.
  [[nodiscard]] virtual std::unique_ptr<LocalValue> copy_for_child() const = 0;

  std::uint64_t key = 0;
  LocalValue* older = nullptr;
};

std::uint64_t new_local_key() noexcept;
LocalValue* find_local(std::uint64_t key) noexcept;
void add_local(std::uint64_t key, std::unique_ptr<LocalValue> value) noexcept;

}  // namespace detail

/// Whether children start with a copy.
enum class Inherit : bool { no, yes };

/// One `T` for each task (and each plain thread), value-initialised at first use and destroyed
/// when the task ends, newest first. With `Inherit::yes`, a child in a `TaskGroup` starts with a
/// copy of the value of the task that started it; copying must not wait.
template <class T, Inherit inherit = Inherit::no>
class TaskLocal {
 public:
  TaskLocal() = default;
  TaskLocal(const TaskLocal&) = delete;
  TaskLocal& operator=(const TaskLocal&) = delete;

  /// The reference stays valid across waits.
  [[nodiscard]] T& get() const {
    if (T* found = find()) return *found;
    auto holder = std::make_unique<Holder>();
    T& value = holder->value;
    detail::add_local(key_, std::move(holder));
    return value;
  }

  /// Null before the first `get`.
  [[nodiscard]] T* find() const noexcept {
    detail::LocalValue* found = detail::find_local(key_);
    return found ? &static_cast<Holder*>(found)->value : nullptr;
  }

  T& operator*() const { return get(); }
  T* operator->() const { return &get(); }

 private:
  struct Holder : detail::LocalValue {
    [[nodiscard]] std::unique_ptr<LocalValue> copy_for_child() const override {
      if constexpr (inherit == Inherit::yes) return std::make_unique<Holder>(*this);
      return nullptr;
    }

    T value{};
  };

  std::uint64_t key_ = detail::new_local_key();
};

}  // namespace weft
