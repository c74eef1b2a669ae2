#include "weft/scheduler/interruptible.hpp"

#include <exception>
#include <thread>

#include "core/runtime.hpp"
#include "core/task_life.hpp"
#include "weft/scheduler/detail/describe.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft::detail {
namespace {

// Not on one of the scheduler's threads, all of which the calls to be interrupted may hold. Each
// such call has at most one of these, so `max_threads` bounds them too.
void call_on_new_thread(const std::function<void()>& function) {
  Semaphore returned(0);
  std::exception_ptr error;
  std::thread thread;
  {
    const ProcessSignalsBlocked signals;
    thread = std::thread([&] {
      try {
        function();
      } catch (...) {
        error = std::current_exception();
      }
      returned.release();
    });
  }
  returned.lock();
  rarely_blocking([&] { thread.join(); });
  if (error) std::rethrow_exception(error);
}

}  // namespace

void Interrupter::start() {
  // Nothing is cancelled while the stack unwinds, so a destructor's clean-up runs to its end.
  if (!this_task::exists() || std::uncaught_exceptions() > 0) return;
  this_task::throw_if_cancelled();
  // Internal, since a route that has used up its share of threads has its tasks held back.
  watcher_.emplace().go({.name = "interrupter", .internal = true}, [this] { watch(); });
}

void Interrupter::watch() {
  try {
    return finished_.acquire();
  } catch (const Cancelled&) {
    interrupted_ = true;
  }
  const Shield shield;
  for (Duration pause{}; !finished_.try_acquire_for(pause); pause = std::chrono::seconds(1)) {
    try {
      call_on_new_thread(interrupt_);
    } catch (...) {
      current_task()->runtime->log(Severity::error,
                                   "a blocking call could not be interrupted: " +
                                       describe(std::current_exception(), NameType::yes));
    }
  }
}

}  // namespace weft::detail
