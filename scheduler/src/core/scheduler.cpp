#include "core/runtime.hpp"
#include "weft/scheduler/run.hpp"

namespace weft {

Scheduler::Scheduler(Options options)
    : runtime_(std::make_shared<detail::Runtime>(std::move(options))) {
  runtime_->start();
}

Scheduler::~Scheduler() { runtime_->stop(); }

void Scheduler::set_procs(unsigned procs) { runtime_->set_procs(procs); }

SchedulerStats Scheduler::stats() const { return runtime_->stats(); }

void set_procs(unsigned procs) {
  detail::require_task("weft::set_procs").runtime->set_procs(procs);
}

SchedulerStats scheduler_stats() {
  return detail::require_task("weft::scheduler_stats").runtime->stats();
}

}  // namespace weft
