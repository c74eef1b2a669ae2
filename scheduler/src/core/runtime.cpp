#include "core/runtime.hpp"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstdio>
#include <stdexcept>
#include <thread>

#include "core/wait_state.hpp"
#include "core/worker.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t lazy_handoff_queue = 16;

void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

Options checked(Options options) {
  constexpr std::size_t kibibyte = 1024;
  require(options.max_threads >= 1, "max_threads must be at least 1");
  require(options.min_threads <= options.max_threads, "min_threads must not exceed max_threads");
  require(options.idle_thread_timeout >= std::chrono::milliseconds(1),
          "idle_thread_timeout must be at least 1 ms");
  require(options.time_slice >= std::chrono::microseconds(100) &&
              options.time_slice <= std::chrono::hours(1),
          "time_slice must be from 100 us to 1 h");
  require(options.stack_size >= 64 * kibibyte && options.stack_size <= kibibyte << 20U,
          "stack_size must be from 64 KiB to 1 GiB");
  options.name = {};  // The view may not last; Runtime::name() has the text.
  return options;
}

}  // namespace

Runtime::Runtime(Options options)
    : name_(options.name.substr(0, 8)),
      options_(checked(std::move(options))),
      stacks(options_.stack_size, options_.stack_guards, Worker::run_tasks),
      tasks(*this),
      dispatcher(*this),
      monitor(*this) {}

void Runtime::start() {
  set_procs(options_.procs);
  monitor.start();
}

void Runtime::stop() noexcept {
  // A wait opens before it looks at this flag, so it either sees the flag or is seen here.
  if (stopping_.exchange(true)) return;
  tasks.for_each([](Task& task) { task.interrupt(wait_state::ends_at_stop); });
  ++awaiting_threads;
  monitor.unpark();  // To look for a deadlock, as locks ignore the cancellation.
  await_last_task();
  monitor.stop();
  await_last_task();  // Its last poll may have started one.
  dispatcher.stop();
  while (visitors_.load() != 0) std::this_thread::yield();
}

// Polls, so that the end of a task need not touch anything that all processors share.
void Runtime::await_last_task() noexcept {
  Duration pause = std::chrono::microseconds(10);
  while (tasks.alive() != 0) {
    std::this_thread::sleep_for(pause);
    pause = std::min<Duration>(pause * 2, std::chrono::milliseconds(10));
  }
}

void Runtime::make_runnable(Task& task) noexcept {
  note_runnable(task);
  Worker* worker = Worker::current();
  const bool own_thread = worker && &worker->runtime == this;
  // Once the task is queued it may be the last to end, and the runtime be destroyed under us.
  if (!own_thread) ++visitors_;
  if (!own_thread || task.priority != Priority::normal || !worker->try_run_next(task)) {
    queue(task.priority).push(task);
  }
  dispatcher.wake_for_work();
  if (!own_thread) --visitors_;
}

void Runtime::share(TaskList& ready) noexcept {
  if (ready.empty()) return;
  while (Task* task = ready.pop()) queue(task->priority).push(*task);
  dispatcher.wake_for_work();
}

bool Runtime::has_waiting_work() const noexcept {
  if (has_shared_work()) return true;
  return dispatcher.busy() > 0 && std::ranges::any_of(processors(), [](const Processor* processor) {
           return processor->queue.ring_size() > 0 || processor->neglected_next();
         });
}

std::size_t Runtime::runnable() const noexcept {
  std::size_t count = shared_length();
  for (const Processor* processor : processors()) count += processor->queue.size();
  return count;
}

bool Runtime::worth_a_thread_now(const Processor& blocked) noexcept {
  const std::size_t waiting = blocked.queue.size() + shared_length();
  if (waiting == 0) return false;
  return options_.handoff == Handoff::eager || waiting >= lazy_handoff_queue ||
         dispatcher.has_idle_worker();
}

void Runtime::take_thread_permit() {
  checkpoint();
  if (thread_permits.try_acquire()) return;
  ++permit_waits_;
  thread_permits.acquire();
}

void Runtime::wait_for_stack(Task& task) noexcept {
  stackless_.push(task);
  if (reported_no_stacks_.exchange(true)) return;
  log(Severity::error,
      "out of stacks: new tasks are refused until others end; raise vm.max_map_count or the "
      "memory limit, or use Linux 6.13 or later");
}

void Runtime::retry_stackless() noexcept {
  TaskList first = stackless_.pop(1);
  share(first);
}

void Runtime::log(Severity severity, std::string_view message) const noexcept {
  if (options_.log) {
    options_.log(severity, message);
  } else {
    std::fprintf(stderr, "weft: %.*s\n", static_cast<int>(message.size()), message.data());
  }
}

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return boost::core::demangle(typeid(known).name()) + ": " + known.what();
  } catch (...) {
    return "not a std::exception";
  }
}

}  // namespace weft::detail
