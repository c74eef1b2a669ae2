#include "monitor/deadlock.hpp"

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

#include "core/runtime.hpp"

namespace weft::detail {
namespace {

/// A state that only another thread can end. Two equal ones mean that nothing ran in between.
struct Standstill {
  unsigned own_threads = 0;
  std::uint64_t picks = 0;

  bool operator==(const Standstill&) const = default;
};

std::optional<Standstill> find_standstill(Runtime& runtime) noexcept {
  const std::optional<unsigned> workers = runtime.dispatcher.threads_if_all_idle();
  const unsigned awaiting = runtime.awaiting_threads;
  if (!workers || awaiting == 0 || runtime.runnable() > 0 || runtime.tasks.alive() == 0) return {};
  Standstill standstill{.own_threads = *workers + awaiting + 1 + runtime.stacks.helper_threads(),
                        .picks = runtime.processors.picks()};
  for (const Processor* processor : runtime.processors.all()) {
    if (processor->needs_poller()) return {};
  }
  return standstill;
}

[[noreturn]] void die_of_deadlock(Runtime& runtime) {
  std::map<std::string, std::size_t> counts;
  runtime.tasks.for_each([&counts](const Task& task) {
    const char* name = task.name;
    const char* reason = task.wait_reason;
    if (name) ++counts['"' + std::string(name) + "\" in " + (reason ? reason : "want of a stack")];
  });
  std::string message = "deadlock: every task is waiting, and nothing is left to wake one:";
  for (const auto& [wait, count] : counts)
    message += ' ' + std::to_string(count) + " x " + wait + ';';
  message.pop_back();
  runtime.log(Severity::fatal, message);
  std::abort();
}

}  // namespace

bool check_for_deadlock(Runtime& runtime, const std::atomic<bool>& still_idle) noexcept {
  const std::optional<Standstill> before = find_standstill(runtime);
  if (!before) return runtime.awaiting_threads > 0 && !runtime.dispatcher.threads_if_all_idle();
  // Any other thread may yet use a channel or a lock.
  if (program_thread_count() != before->own_threads || find_standstill(runtime) != before ||
      !still_idle)
    return true;
  die_of_deadlock(runtime);
}

}  // namespace weft::detail
