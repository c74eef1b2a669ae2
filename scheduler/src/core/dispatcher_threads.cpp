// The dispatcher's dealings with threads: reusing, creating and ending them.
#include <new>

#include "core/dispatcher.hpp"
#include "core/runtime.hpp"
#include "core/worker.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft::detail {

void WorkerChain::operator++() noexcept { newest = newest->older; }

Dispatcher::~Dispatcher() {
  for (Worker* worker = newest_worker_; worker;) delete std::exchange(worker, worker->older);
}

// Returns unlocked on success, and locked otherwise.
bool Dispatcher::find_worker(Assignment assignment, Lock& lock) noexcept {
  if (stopping_) return false;
  for (;;) {
    if (Worker* worker = idle_workers_.pop_front()) {
      --idle_threads_;
      worker->assignment = assignment;
      lock.unlock();
      worker->assigned.raise();
      return true;
    }
    if (threads_ < runtime_.options().max_threads && start_thread(assignment, lock)) return true;
    if (idle_workers_.empty()) break;  // One may have turned up while the lock was dropped.
  }
  if (!short_of_threads_.exchange(true)) ++thread_limit_hits_;
  runtime_.monitor.unpark();  // It tries again, should no thread come free.
  return false;
}

bool Dispatcher::start_thread(Assignment assignment, Lock& lock) noexcept {
  ++threads_;
  ++threads_created_;
  Worker* worker = spare_worker(lock);
  if (worker) {
    worker->assignment = assignment;
    lock.unlock();
    const ProcessSignalsBlocked signals;
    const auto run = [](void* self) -> void* {
      static_cast<Worker*>(self)->run();
      return nullptr;
    };
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, run, worker) == 0) return true;
    lock.lock();
    spare_workers_.push_front(*worker);
  }
  --threads_;
  --threads_created_;
  thread_left_.raise();
  return false;
}

// Worker objects are never freed while the scheduler runs, so the monitor can hold on to one.
Worker* Dispatcher::spare_worker(Lock& lock) noexcept {
  if (Worker* spare = spare_workers_.pop_front()) return spare;
  const auto number = static_cast<unsigned>(threads_created_);
  lock.unlock();
  auto* worker = new (std::nothrow) Worker(runtime_, number);
  lock.lock();
  if (worker) {
    worker->older = newest_worker_;
    newest_worker_ = worker;
  }
  return worker;
}

void Dispatcher::list_idle(Worker& worker) noexcept {
  idle_workers_.push_front(worker);
  ++idle_threads_;
}

void Dispatcher::enlist(Worker& worker) noexcept {
  const Lock lock(lock_);
  list_idle(worker);
}

bool Dispatcher::has_idle_worker() noexcept {
  const Lock lock(lock_);
  return !idle_workers_.empty();
}

std::optional<unsigned> Dispatcher::threads_if_all_idle() noexcept {
  const Lock lock(lock_);
  return busy() == 0 && idle_threads_ == threads_ ? std::optional(threads_) : std::nullopt;
}

Dispatcher::Assignment Dispatcher::await_assignment(Worker& worker) noexcept {
  const Options& options = runtime_.options();
  for (bool timed_out = false;;) {
    {
      const Lock lock(lock_);
      if (worker.assignment.processor) return std::exchange(worker.assignment, {});
      if (stopping_ || (timed_out && threads_ > options.min_threads)) {
        idle_workers_.remove(worker);
        --idle_threads_;
        --threads_;
        ++leaving_threads_;
        ++threads_retired_;
        return {};
      }
    }
    timed_out = !worker.assigned.wait(after(options.idle_thread_timeout));
  }
}

void Dispatcher::leave(Worker& worker) noexcept {
  Lock lock(lock_);
  spare_workers_.push_front(worker);
  --leaving_threads_;
  const std::optional<pthread_t> previous = std::exchange(last_to_leave_, pthread_self());
  lock.unlock();
  thread_left_.raise();
  if (previous) pthread_join(*previous, nullptr);
}

void Dispatcher::stop() noexcept {
  Lock lock(lock_);
  stopping_ = true;
  for (Worker* worker = idle_workers_.front(); worker; worker = worker->next) {
    worker->assigned.raise();
  }
  for (Processor* processor : runtime_.processors()) processor->poller.interrupt();
  while (threads_ + leaving_threads_ > 0) {
    lock.unlock();
    thread_left_.wait(never);
    lock.lock();
  }
  const std::optional<pthread_t> last = std::exchange(last_to_leave_, std::nullopt);
  lock.unlock();
  if (last) pthread_join(*last, nullptr);
}

}  // namespace weft::detail
