#include "thread_locals/mode.hpp"

#include "thread_locals/self_check.hpp"

namespace weft::detail {

ThreadLocalMode::ThreadLocalMode(ThreadLocals wanted, Warn warn)
    : warn_(std::move(warn)), follows_program_(wanted == ThreadLocals::automatic) {
  if (wanted == ThreadLocals::own || (follows_program_ && watch_.needs_own_thread_locals())) {
    kind_ = choose_protection();
  }
}

ThreadLocalMode::Kind ThreadLocalMode::choose_protection() {
  if (own_thread_locals_work()) return Kind::own;
  if (!warned_.exchange(true)) {
    warn_(
        "tasks cannot have their own thread-locals on this system, so each keeps a thread while "
        "it waits; if the program keeps nothing for each thread, set thread_locals to shared");
  }
  return Kind::pinned;
}

ThreadLocalMode::Kind ThreadLocalMode::stop_sharing() noexcept {
  try {
    return kind_ = choose_protection();
  } catch (const std::exception&) {
    return Kind::pinned;  // There was no thread for the self-check. The next call tries again.
  }
}

}  // namespace weft::detail
