#include "core/runtime.hpp"
#include "weft/scheduler/detail/scope_exit.hpp"
#include "weft/scheduler/run.hpp"

namespace weft {

Scheduler::Scheduler(Options options)
    : runtime_(std::make_shared<detail::Runtime>(std::move(options))) {
  runtime_->start();
}

void Scheduler::stop() noexcept { runtime_->stop(); }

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

SchedulerStats Scheduler::stats() const { return runtime_->stats(); }

void set_procs(unsigned procs) {
  detail::require_task("weft::set_procs").runtime->set_procs(procs);
}

SchedulerStats scheduler_stats() {
  return detail::require_task("weft::scheduler_stats").runtime->stats();
}

}  // namespace weft
