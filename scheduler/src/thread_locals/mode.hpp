#pragma once

#include <atomic>
#include <functional>
#include <string_view>

#include "thread_locals/program.hpp"
#include "weft/scheduler/options.hpp"

namespace weft::detail {

/// What one scheduler does about thread-locals, from `Options::thread_locals` and the program.
class ThreadLocalMode {
 public:
  enum class Kind : std::uint8_t {
    shared,  ///< Tasks use those of the thread that they are on.
    own,     ///< New tasks get their own.
    pinned,  ///< They should, but cannot. Each keeps its thread while it waits instead.
  };
  using Warn = std::function<void(std::string_view)>;

  /// Throws as `own_thread_locals_work` does.
  ThreadLocalMode(ThreadLocals wanted, Warn warn);

  /// It changes at most once, away from `shared`.
  [[nodiscard]] Kind kind() noexcept {
    if (is_shared()) return Kind::shared;
    const Kind now = kind_.load();
    return now == Kind::shared ? stop_sharing() : now;
  }
  [[nodiscard]] bool is_shared() const noexcept {
    return kind_.load() == Kind::shared && !(follows_program_ && watch_.needs_own_thread_locals());
  }

 private:
  Kind choose_protection();
  [[gnu::cold]] Kind stop_sharing() noexcept;

  const Warn warn_;
  const ProgramWatch watch_;
  const bool follows_program_;
  std::atomic<Kind> kind_{Kind::shared};
  std::atomic<bool> warned_{false};
};

}  // namespace weft::detail
