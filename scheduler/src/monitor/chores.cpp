// What the monitor does a few times a second: following the load and the container's limits, and
// returning memory. Shortages are relieved at every look.
#include "core/runtime.hpp"
#include "monitor/monitor.hpp"

namespace weft::detail {

// True if there is more memory to return than fitted in this call.
bool Monitor::do_chores(TimePoint now) noexcept {
  StackPool& stacks = runtime_.stacks;
  BlockPool& tasks = runtime_.tasks.blocks();
  if (now >= next_chores_) {
    next_chores_ = now + std::chrono::seconds(1);
    cpu_quota_ = runtime_.cpu_cgroups.cpu_quota();
    runtime_.follow_machine(cpu_quota_);
    runtime_.retry_stackless();
    watches_memory_ = runtime_.options().adapt.release_memory;
    stacks.age();
    tasks.age();
    trimming_ = true;
  }
  if (now - window_.start >= load_window) follow_load(now);
  if (!trimming_) return false;
  for (const TimePoint until = Clock::now() + trim_budget; trimming_ && Clock::now() < until;) {
    trimming_ = stacks.trim_one() || tasks.trim_one();
  }
  return trimming_;
}

// What lies in one processor's cache is of no use to a task that another picks.
void Monitor::relieve_shortages() noexcept {
  if (runtime_.out_of_stacks()) {
    runtime_.recall_stacks();
    if (runtime_.stacks.has_free()) runtime_.retry_stackless();
  }
  if (!link_.out_of_task_objects) return;
  link_.out_of_task_objects = false;
  for (Processor* processor : runtime_.processors.all()) {
    processor->ask_to_empty_caches();
    runtime_.dispatcher.wake_poller(*processor);  // A worker that sleeps there keeps its cache.
  }
}

void Monitor::follow_load(TimePoint now) noexcept {
  const Window ended = std::exchange(window_, {now, runtime_.dispatcher.busy_time()});
  const std::chrono::duration<double> capacity = (now - ended.start) * runtime_.processors.in_use();
  const Load load{.busy = (window_.busy_before - ended.busy_before) / capacity,
                  .in_expired_slices = ended.in_expired_slices / capacity,
                  .memory = watches_memory_ ? memory_cgroups_.memory_in_use() : std::nullopt};
  watches_memory_ = load.memory.has_value();  // Without a limit, once a second is often enough.
  adopt(adapt(adaptation(), load, runtime_.options().adapt));
  if (!link_.memory_pressure) return;

  for (Processor* processor : runtime_.processors.all()) processor->wants_caches_emptied = true;
  // Two periods on, all that is free counts as long idle.
  for (int period = 0; period < 2; ++period) {
    runtime_.stacks.age();
    runtime_.tasks.blocks().age();
  }
  trimming_ = true;
}

void Monitor::adopt(const Adaptation& next) noexcept {
  if (next == adaptation()) return;  // Workers read these, so a store would cost them a miss.
  link_.io_first = next.io_first;
  link_.slice_factor = next.slice_factor;
  link_.memory_pressure = next.memory_pressure;
}

}  // namespace weft::detail
