#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "weft/scheduler/detail/spin_lock.hpp"

namespace weft::config {

/// A program's setting that follows the file. Any task or thread may read it, also during a reload.
template <class T>
class Reloadable {
 public:
  explicit Reloadable(T default_value = {}) : default_(std::move(default_value)) {}

  [[nodiscard]] T get() const { return *snapshot(); }
  /// The same without a copy. A reload does not change what it points to.
  [[nodiscard]] std::shared_ptr<const T> snapshot() const noexcept {
    const std::scoped_lock lock(lock_);
    return current_;
  }

  /// Until the settings are next read. A test can use it in place of a file.
  void set(T value) {
    auto fresh = std::make_shared<const T>(std::move(value));
    const std::scoped_lock lock(lock_);
    current_.swap(fresh);
  }

  /// What it goes back to when its key is removed.
  [[nodiscard]] const T& default_value() const noexcept { return default_; }

 private:
  const T default_;
  mutable weft::detail::SpinLock lock_;  // Guards the rest.
  std::shared_ptr<const T> current_ = std::make_shared<const T>(default_);
};

}  // namespace weft::config
