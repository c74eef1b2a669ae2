#include "api/debugger_view.hpp"
#include "api/stats.hpp"
#include "core/runtime.hpp"
#include "core/task_life.hpp"
#include "monitor/monitor.hpp"
#include "weft/scheduler/detail/scope_exit.hpp"
#include "weft/scheduler/run.hpp"

namespace weft {

struct Scheduler::Observers {
  explicit Observers(detail::Runtime& runtime) noexcept
      : monitor(runtime), debugger_view(runtime) {}

  detail::Monitor monitor;
  detail::DebuggerView debugger_view;
};

Scheduler::Scheduler(Options options)
    : runtime_(std::make_shared<detail::Runtime>(std::move(options))),
      observers_(std::make_unique<Observers>(*runtime_)) {
  runtime_->set_procs(runtime_->options().procs);
  observers_->monitor.start();
}

Scheduler::~Scheduler() { stop(); }

void Scheduler::stop() noexcept {
  if (!runtime_->begin_stop()) return;
  runtime_->await_last_task();
  observers_->monitor.stop();
  runtime_->await_last_task();  // The monitor's last poll may have started one.
  runtime_->end_threads();
}

void Scheduler::run_and_wait(const std::function<void()>& function) {
  const unsigned waiting_threads = this_task::exists() ? 0 : 1;
  TaskGroup group(*this);
  group.go({.name = "main"}, [&] {
    runtime_->awaiting_threads += waiting_threads;
    const detail::ScopeExit count_out([&] { runtime_->awaiting_threads -= waiting_threads; });
    function();
  });
  group.wait();
}

void Scheduler::set_procs(unsigned procs) { runtime_->set_procs(procs); }

SchedulerStats Scheduler::stats() const { return detail::stats_of(*runtime_); }

void set_procs(unsigned procs) {
  detail::require_task("weft::set_procs").runtime->set_procs(procs);
}

SchedulerStats scheduler_stats() {
  return detail::stats_of(*detail::require_task("weft::scheduler_stats").runtime);
}

}  // namespace weft
