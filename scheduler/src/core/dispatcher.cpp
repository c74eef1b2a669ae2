// The dispatcher's dealings with processors. Those with threads are in dispatcher_threads.cpp.
#include "core/dispatcher.hpp"

#include "core/runtime.hpp"
#include "core/worker.hpp"

namespace weft::detail {

void Dispatcher::mark_idle(Processor& processor, TimePoint now) noexcept {
  busy_time_ += std::max(now - processor.busy_since, Duration::zero());
  processor.idle.store(true, std::memory_order_relaxed);  // Others take it only as a hint.
  --busy_count_;
  if (processor.retired) return;
  idle_processors_.push_front(processor);
  ++idle_count_;
}

void Dispatcher::mark_busy(Processor& processor, TimePoint now) noexcept {
  processor.busy_since = now;
  // Relaxed, here and in `rest`: the lock orders these for those who act on them.
  processor.idle.store(false, std::memory_order_relaxed);
  if (processor.has_poller) {
    processor.has_poller.store(false, std::memory_order_relaxed);
    --idle_threads_;
  }
  if (!processor.retired) {
    idle_processors_.remove(processor);
    --idle_count_;
  }
  if (busy_count_++ == 0) runtime_.monitor.unpark();
}

// Sets an idle processor going. Returns unlocked on success, and locked otherwise.
bool Dispatcher::wake(Assignment assignment, Lock& lock) noexcept {
  Processor& processor = *assignment.processor;
  const bool has_poller = processor.has_poller;
  const TimePoint now = Clock::now();
  mark_busy(processor, now);
  if (has_poller) {
    processor.woken_to_spin = assignment.spinning;
    lock.unlock();
    processor.poller.interrupt();
    return true;
  }
  if (find_worker(assignment, lock)) return true;
  mark_idle(processor, now);
  return false;
}

// A thread is created only if no idle one can do the work.
Processor* Dispatcher::cheapest_to_wake() noexcept {
  if (idle_workers_.empty()) {
    for (Processor* idle = idle_processors_.front(); idle; idle = idle->next) {
      if (idle->has_poller) return idle;
    }
  }
  return idle_processors_.front();
}

void Dispatcher::wake_spinner() noexcept {
  unsigned none = 0;
  if (!spinning_.compare_exchange_strong(none, 1)) return;
  Lock lock(lock_);
  Processor* processor = cheapest_to_wake();
  // Giving up under the lock is safe: whoever goes idle later does so under it, and then rechecks.
  if (!processor || !wake({processor, true}, lock)) --spinning_;
}

void Dispatcher::rouse(Processor& processor) noexcept {
  Lock lock(lock_);
  if (processor.idle && (processor.has_poller || processor.needs_poller())) {
    wake({&processor, false}, lock);
  }
}

void Dispatcher::hand_off(Processor& processor) noexcept {
  processor.holder = nullptr;
  if (processor.queue.size() > 0 || processor.needs_poller()) {
    Lock lock(lock_);
    if (find_worker({&processor, false}, lock)) return;
  }
  processor.queue.spill_all();  // An idle processor holds no tasks.
  {
    const Lock lock(lock_);
    mark_idle(processor, Clock::now());
    if (processor.needs_poller()) short_of_threads_ = true;
  }
  recheck();
}

bool Dispatcher::try_start_spinning() noexcept {
  if (2 * spinning() >= busy()) return false;
  ++spinning_;
  return true;
}

void Dispatcher::recheck() noexcept {
  if (short_of_threads()) [[unlikely]]
    staff_neglected();
  if (idle_count_.load() != 0 && spinning() == 0 && runtime_.has_waiting_work()) wake_spinner();
}

void Dispatcher::staff_neglected() noexcept {
  short_of_threads_ = false;  // The next failure sets it again.
  for (Processor* processor : runtime_.processors()) {
    Lock lock(lock_);
    const bool neglected = processor->idle && !processor->has_poller && processor->needs_poller();
    if (neglected && !wake({processor, false}, lock)) return;
  }
}

bool Dispatcher::rest(Worker& worker, Processor& processor, TimePoint now) noexcept {
  const Lock lock(lock_);
  mark_idle(processor, now);
  if (stopping_ || !processor.needs_poller()) {
    list_idle(worker);
    return false;
  }
  processor.has_poller.store(true, std::memory_order_relaxed);
  ++idle_threads_;
  return true;
}

bool Dispatcher::resume(Processor& processor, TimePoint now) noexcept {
  const Lock lock(lock_);
  if (processor.idle) mark_busy(processor, now);
  return std::exchange(processor.woken_to_spin, false);
}

void Dispatcher::set_retired(Processor& processor, bool retired) noexcept {
  const Lock lock(lock_);
  if (processor.retired.exchange(retired) == retired) return;
  if (!processor.idle) {
    processor.wants_housekeeping = true;
  } else if (retired) {
    idle_processors_.remove(processor);
    --idle_count_;
  } else {
    idle_processors_.push_back(processor);
    ++idle_count_;
  }
}

Duration Dispatcher::busy_time() noexcept {
  const Lock lock(lock_);
  const TimePoint now = Clock::now();
  Duration total = busy_time_;
  for (const Processor* processor : runtime_.processors()) {
    if (!processor->idle) total += now - processor->busy_since;
  }
  return total;
}

void Dispatcher::fill(SchedulerStats& stats) noexcept {
  stats.busy_seconds = std::chrono::duration<double>(busy_time()).count();
  const Lock lock(lock_);
  const unsigned awake = threads_ - idle_threads_;
  const unsigned with_processor = std::min(busy(), awake);
  stats.threads.spinning = std::min(spinning(), with_processor);
  stats.threads.running = with_processor - stats.threads.spinning;
  stats.threads.idle = idle_threads_;
  stats.threads.blocked = awake - with_processor;
  stats.threads_created = threads_created_;
  stats.threads_retired = threads_retired_;
  stats.thread_limit_hits = thread_limit_hits_;
}

}  // namespace weft::detail
