#include "core/thread_pool.hpp"

#include <mutex>

#include "core/worker.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft::detail {

void WorkerChain::operator++() noexcept { newest = newest->older; }

ThreadPool::ThreadPool(const Options& options, MakeWorker make_worker) noexcept
    : options_(options), make_worker_(std::move(make_worker)) {}

ThreadPool::~ThreadPool() {
  for (Worker* worker = newest_worker_; worker;) delete std::exchange(worker, worker->older);
}

std::optional<ThreadPool::Reservation> ThreadPool::reserve(Assignment assignment) noexcept {
  const std::scoped_lock lock(lock_);
  if (closed_) return std::nullopt;
  if (Worker* worker = take_front(idle_)) {
    --counts_.idle;
    worker->assignment = assignment;
    return Reservation{worker};
  }
  if (counts_.alive >= options_.max_threads) {
    note_shortage();
    return std::nullopt;
  }
  ++counts_.alive;
  ++counts_.created;
  return Reservation{};
}

bool ThreadPool::launch(Reservation reservation, Assignment assignment) noexcept {
  if (reservation.worker) {
    reservation.worker->assigned.raise();
    return true;
  }
  Worker* worker = unused_worker();
  if (worker) {
    worker->assignment = assignment;
    const ProcessSignalsBlocked signals;
    const auto run = [](void* self) -> void* {
      static_cast<Worker*>(self)->run();
      return nullptr;
    };
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, run, worker) == 0) return true;
  }
  const std::scoped_lock lock(lock_);
  if (worker) unused_.push_front(*worker);
  --counts_.alive;
  --counts_.created;
  note_shortage();
  thread_ended_.raise();
  return false;
}

void ThreadPool::note_shortage() noexcept {
  if (!short_of_threads_.exchange(true)) ++counts_.limit_hits;
}

Worker* ThreadPool::unused_worker() noexcept {
  std::unique_lock lock(lock_);
  if (Worker* unused = take_front(unused_)) return unused;
  const unsigned number = ++workers_made_;
  lock.unlock();
  Worker* worker = make_worker_(number);
  if (!worker) return nullptr;
  lock.lock();
  worker->older = newest_worker_;
  newest_worker_ = worker;
  return worker;
}

void ThreadPool::add_idle(Worker& worker) noexcept {
  const std::scoped_lock lock(lock_);
  idle_.push_front(worker);
  ++counts_.idle;
}

Assignment ThreadPool::await_assignment(Worker& worker) noexcept {
  for (bool timed_out = false;;) {
    {
      const std::scoped_lock lock(lock_);
      if (worker.assignment.processor) return std::exchange(worker.assignment, {});
      if (closed_ || (timed_out && counts_.alive > options_.min_threads)) {
        idle_.erase(idle_.iterator_to(worker));
        --counts_.idle;
        --counts_.alive;
        ++counts_.retired;
        ++exiting_;
        return {};
      }
    }
    timed_out = !worker.assigned.wait(after(options_.idle_thread_timeout));
  }
}

void ThreadPool::exit(Worker& worker) noexcept {
  std::unique_lock lock(lock_);
  unused_.push_front(worker);
  --exiting_;
  const std::optional<pthread_t> previous = std::exchange(last_to_exit_, pthread_self());
  lock.unlock();
  thread_ended_.raise();
  if (previous) pthread_join(*previous, nullptr);
}

void ThreadPool::close() noexcept {
  const std::scoped_lock lock(lock_);
  closed_ = true;
  for (Worker& worker : idle_) worker.assigned.raise();
}

void ThreadPool::join() noexcept {
  std::unique_lock lock(lock_);
  while (counts_.alive + exiting_ > 0) {
    lock.unlock();
    thread_ended_.wait(never);
    lock.lock();
  }
  const std::optional<pthread_t> last = std::exchange(last_to_exit_, std::nullopt);
  lock.unlock();
  if (last) pthread_join(*last, nullptr);
}

ThreadPool::Counts ThreadPool::counts() noexcept {
  const std::scoped_lock lock(lock_);
  return counts_;
}

}  // namespace weft::detail
