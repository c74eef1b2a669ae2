// The monitor's loop. What it does about one processor is in take_back.cpp.
#include "monitor/monitor.hpp"

#include <algorithm>

#include "core/runtime.hpp"
#include "monitor/deadlock.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft::detail {
namespace {

using namespace std::chrono_literals;

// Parking at once would make a lightly loaded server pay for a wake-up on every request.
constexpr int idle_looks_before_parking = 10;

}  // namespace

void Monitor::start() {
  watches_.resize(std::min(max_procs, runtime_.options().max_threads));
  const ProcessSignalsBlocked signals;
  thread_ = std::thread([this] { run(); });
}

void Monitor::stop() noexcept {
  stopping_ = true;
  signal_.raise();
  thread_.join();
}

void Monitor::run() noexcept {
  describe_this_thread(runtime_.name() + "-sysmon", 1us);
  set_kernel_slice(0, 100us);
  window_.start = last_look_ = last_progress_ = Clock::now();
  int idle_looks = 0;
  bool hurried = false;
  TimePoint last_hurried{};
  while (!stopping_) {
    const TimePoint now = Clock::now();
    TimePoint next_look = look(now);
    if (do_chores(now)) next_look = std::min(next_look, now + 2 * trim_budget);

    const bool idle = runtime_.dispatcher.busy() == 0 && !runtime_.dispatcher.short_of_threads();
    idle_looks = idle && !trimming_ && !block_reporter_.has_suspect() ? idle_looks + 1 : 0;
    if (idle_looks >= idle_looks_before_parking) {
      if (!park()) continue;
      idle_looks = 0;
      signal_.wait(after(250us));  // Until the task that ended the idleness may have blocked.
      continue;
    }
    // A hurried look needs a second one. Hurrying again has to wait for a whole tick, or many
    // short blocking calls would keep the monitor running.
    if (hurried) {
      next_look = std::min(next_look, now + 2 * fast_tick);
      last_hurried = now;
    }
    may_hurry_ = now - last_hurried >= 1ms && next_look - now > 5 * fast_tick;
    hurried = signal_.wait(next_look);
  }
}

// False if it woke only for its chores.
bool Monitor::park() noexcept {
  adopt({.memory_pressure = memory_pressure()});
  parked_ = true;
  const bool has_chores = check_for_deadlock(runtime_, parked_) || memory_pressure() ||
                          runtime_.follows_machine() || runtime_.out_of_stacks() ||
                          runtime_.stacks.blocks().holds_idle_memory() ||
                          runtime_.tasks.blocks().holds_idle_memory();
  if (runtime_.dispatcher.busy() == 0 && !runtime_.dispatcher.short_of_threads()) {
    signal_.wait(has_chores ? next_chores_ : never);
  }
  last_look_ = last_progress_ = Clock::now();
  return !parked_.exchange(false);
}

// Returns when the next look is due.
TimePoint Monitor::look(TimePoint now) noexcept {
  sample(now);
  const SliceLimits limits = slice_limits(time_slice(), computing_backlog_);
  TimePoint next_look = never;
  // A quick pick looks at neither queue.
  const bool some_are_passed_over =
      !runtime_.spent_queue().empty() || !runtime_.queue(Priority::low).empty();
  for (Processor* processor : runtime_.processors()) {
    if (some_are_passed_over) processor->wants_housekeeping = true;
    if (!processor->idle) next_look = std::min(next_look, look_at(*processor, limits, now));
    stand_in_for(*processor, now);
  }
  runtime_.dispatcher.recheck();
  block_reporter_.follow_up(now);
  if (blocker() && now - last_blocked_ > 100ms) blocker_ = nullptr;
  last_look_ = now;

  const Duration slice = slice_limits(time_slice(), computing_backlog_).slice;
  next_look = std::min(next_look, now + tick_length(now - last_blocked_, slice));
  return std::max(next_look, Clock::now() + fast_tick);
}

// Serves the timers and sockets of a processor that is not getting round to them.
void Monitor::stand_in_for(Processor& processor, TimePoint now) noexcept {
  if (processor.has_poller) return;
  TaskList ready;
  if (processor.timers.earliest() <= now - 1ms) processor.timers.fire(now, ready);
  if (processor.poller.watching() && processor.poller.last_poll() <= now - 2ms) {
    processor.poller.poll(ready);
  }
  if (ready.empty()) return;
  runtime_.share(ready);
  processor.wants_housekeeping = true;
}

void Monitor::sample(TimePoint now) noexcept {
  const std::size_t runnable = runtime_.runnable();
  const double seconds = std::chrono::duration<double>(now - last_look_).count();
  runnable_task_seconds_ = runnable_task_seconds_ + static_cast<double>(runnable) * seconds;
  if (runnable == 0) computing_backlog_ = false;

  std::uint64_t picks = 0;
  for (const Processor* processor : runtime_.processors()) picks += processor->picks.read();
  if (std::exchange(last_picks_, picks) != picks || runnable == 0) last_progress_ = now;
  stalled_for_ = now - last_progress_;
}

Duration Monitor::time_slice() const noexcept {
  return runtime_.options().time_slice * slice_factor_.load();
}

void Monitor::fill(SchedulerStats& stats) const noexcept {
  stats.runnable_task_seconds = runnable_task_seconds_;
  stats.stalled_for = stalled_for_;
  stats.adapted = {io_first_, slice_factor_ > 1, memory_pressure_};
  stats.time_slice = time_slice();
}

}  // namespace weft::detail
