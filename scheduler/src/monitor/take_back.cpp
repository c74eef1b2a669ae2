// How the monitor watches one busy processor, and takes it from its thread.
#include <algorithm>

#include "core/runtime.hpp"
#include "core/worker.hpp"
#include "monitor/monitor.hpp"

namespace weft::detail {

// Returns when this processor needs its next look.
TimePoint Monitor::look_at(Processor& processor, const SliceLimits& limits,
                           TimePoint now) noexcept {
  Watch& watch = watches_[processor.index];
  // The ticket comes first: if it is still good when it is used, so is all that was read after it.
  const ProcessorState::Ticket ticket = processor.state.read();
  if (std::exchange(watch.ticket, ticket) != ticket) watch.ticket_seen = now;
  Worker* holder = processor.holder;
  const std::uint64_t slice = processor.slice.read();
  if (std::exchange(watch.slice, slice) != slice) {
    // It began at some time since the last look. Reading the clock at every pick would cost more.
    watch.slice_started = std::max(last_look_, now - limits.slice / 2);
    watch.cpu_when_asked.reset();
  }
  const std::uint64_t picks = processor.picks.read();
  const std::uint64_t picks_before = std::exchange(watch.picks, picks);
  if (!holder) return never;
  const pid_t thread = holder->thread_id;

  Sample sample{.mode = ProcessorState::mode(ticket),
                .stuck_for = now - watch.ticket_seen,
                .slice_age = now - watch.slice_started};
  if (sample.mode != ProcessorState::Mode::claimed &&
      may_be_blocked(sample.stuck_for, picks - picks_before, now - last_blocked_)) {
    sample.thread = thread_state(thread);
    sample.thread_to_spare = runtime_.options().handoff == Handoff::eager ||
                             runtime_.threads.counts().idle > 0 ||
                             runtime_.worth_a_thread_now(processor);
  }
  if (watch.cpu_when_asked)
    sample.cpu_since_asked = thread_cpu_time(thread) - *watch.cpu_when_asked;

  const Verdict verdict = judge(sample, limits);
  if (verdict == Verdict::ask_to_yield) {
    watch.cpu_when_asked = thread_cpu_time(thread);
    window_.in_expired_slices += sample.slice_age;
    processor.expired_slice = slice;
    processor.wants_housekeeping = true;
  } else if (verdict != Verdict::leave) {
    take(processor, *holder, verdict, now);
    return never;
  }
  return watch.cpu_when_asked ? now + limits.grace + fast_tick : watch.slice_started + limits.slice;
}

void Monitor::take(Processor& processor, Worker& holder, Verdict verdict, TimePoint now) noexcept {
  if (!processor.state.claim(watches_[processor.index].ticket)) return;  // It has just come back.
  const char* reason = "declared";
  if (verdict == Verdict::take_computing) {
    reason = "time_slice";
    ++runtime_.handoffs.time_slice;
    computing_backlog_ = true;
    if (const unsigned cpus = cpus_for_overrunners(affinity_count(), cpu_quota_)) {
      runtime_.has_confined = true;
      confine_thread(holder.thread_id, cpus);
    }
    holder.overran = true;
  } else if (verdict == Verdict::take_undeclared) {
    reason = "undeclared";
    ++runtime_.handoffs.undeclared;
    block_reporter_.suspect(holder, now);
  } else {
    ++runtime_.handoffs.declared;
  }
  if (verdict != Verdict::take_computing) {
    last_blocked_ = now;
    link_.blocker = holder.task_name();
  }
  runtime_.tracer.handoff(holder.number, processor.index, reason);
  holder.start_standby();
  processor.wants_housekeeping = true;
  runtime_.dispatcher.hand_off(processor);
}

}  // namespace weft::detail
