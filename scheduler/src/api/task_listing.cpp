// Lists tasks without stopping the scheduler, and without needing it to make progress.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "core/runtime.hpp"
#include "core/worker.hpp"
#include "debug/thread_stack.hpp"
#include "task/wait_state.hpp"
#include "weft/scheduler/run.hpp"

namespace weft {
namespace {

using detail::Task;
using detail::Worker;

// False if the task is not parked.
bool unwind_parked(Task& task, std::vector<void*>& stack) {
  std::array<void*, detail::max_frames> frames;
  std::size_t depth = 0;
  const std::function<void()> unwind_there = [&] { depth = detail::unwind(frames.data()); };
  if (!detail::wait_state::borrow(task.wait_state)) return false;
  task.stack->context.visit(unwind_there);
  if (detail::wait_state::park(task.wait_state)) task.runtime->make_runnable(task);
  // The first three are the visit's own.
  stack.assign(frames.begin() + std::min<std::size_t>(3, depth), frames.begin() + depth);
  return true;
}

void describe_on_thread(const Worker& worker, const Task& task, TimePoint stop_sampling,
                        TaskInfo& info) {
  const detail::Runtime& runtime = worker.runtime;
  const bool has_processor = std::ranges::any_of(
      runtime.processors.all(),
      [&](const auto* processor) { return !processor->idle && processor->holder == &worker; });
  if (info.state != TaskInfo::State::waiting) {
    info.state = has_processor ? TaskInfo::State::running : TaskInfo::State::blocked;
  }
  const pid_t thread = worker.thread_id;
  if (detail::thread_state(thread) == detail::ThreadState::runnable) {
    // The signal would cut a system call short, so it is only for a task that is seen to compute.
    const bool computes = worker.overran || (task.occupancy.keeps_thread() &&
                                             task.occupancy.cpu == detail::Occupancy::Cpu::lasting);
    if (computes && !worker.means_to_block && Clock::now() < stop_sampling) {
      info.stack = detail::sample_running_stack(thread);
    }
  } else {
    info.stack = detail::search_sleeping_stack(thread, reinterpret_cast<void*>(Worker::run_tasks));
    info.stack_is_guessed = true;
  }
  if (worker.task() != &task) info.stack.clear();  // The thread has moved on to another.
}

}  // namespace

std::size_t Scheduler::tasks_of_requests() const {
  std::size_t count = 0;
  runtime_->tasks.for_each([&count](const Task& task) {
    const detail::Bulkhead* bulkhead = task.bulkhead;
    if (task.name && bulkhead && bulkhead->kind == detail::Bulkhead::Kind::route) ++count;
  });
  return count;
}

std::vector<TaskInfo> Scheduler::tasks() const {
  std::unordered_map<const Task*, const Worker*> on_thread;
  for (const Worker* worker : runtime_->threads.workers()) on_thread[worker->task()] = worker;

  std::vector<TaskInfo> listing;
  const TimePoint stop_sampling = after(std::chrono::milliseconds(500));
  std::size_t stacks_left = 100'000;
  runtime_->tasks.for_each([&](Task& task) {
    const char* name = task.name;
    if (!name) return;
    TaskInfo& info = listing.emplace_back(TaskInfo{.name = name});
    if (task.wait_state & detail::wait_state::open) info.state = TaskInfo::State::waiting;
    if (stacks_left > 0 && unwind_parked(task, info.stack)) {
      --stacks_left;
      info.state = TaskInfo::State::waiting;
    } else if (const auto found = on_thread.find(&task); found != on_thread.end()) {
      describe_on_thread(*found->second, task, stop_sampling, info);
    }
    if (info.state == TaskInfo::State::waiting) info.wait_reason = task.wait_reason;
  });
  return listing;
}

}  // namespace weft
