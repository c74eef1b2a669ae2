#include "api/debugger_view.hpp"

#include <mutex>

#include "core/runtime.hpp"
#include "core/worker.hpp"

extern "C" {
[[gnu::used]] constinit weft::detail::List<weft::detail::DebuggerView> weft_schedulers;
}

namespace weft::detail {
namespace {

constinit std::mutex listing_schedulers;

}  // namespace

// None of these types has a virtual base, which is all that offsetof needs in practice.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
DebuggerView::DebuggerView(Runtime& runtime) noexcept
    : name(runtime.name().c_str()),
      first_mapping(&runtime.tasks.blocks().all_),
      newest_worker(&runtime.threads.newest_worker_),
      mapping_next(offsetof(BlockPool::Mapping, next)),
      mapping_base(offsetof(BlockPool::Mapping, base)),
      tasks_per_mapping(runtime.tasks.blocks().blocks_per_slab_),
      task_size(sizeof(Task)),
      task_name(offsetof(Task, name)),
      task_wait_state(offsetof(Task, wait_state)),
      task_wait_reason(offsetof(Task, wait_reason)),
      task_stack(offsetof(Task, stack)),
      stack_registers(offsetof(Stack, context) + offsetof(Context, registers_)),
      stack_memory(offsetof(Stack, memory)),
      worker_older(offsetof(Worker, older)),
      worker_task(offsetof(Worker, task_)),
      worker_thread_id(offsetof(Worker, thread_id)) {
  const std::scoped_lock lock(listing_schedulers);
  weft_schedulers.push_back(*this);
}
#pragma GCC diagnostic pop

DebuggerView::~DebuggerView() {
  const std::scoped_lock lock(listing_schedulers);
  weft_schedulers.remove(*this);
}

}  // namespace weft::detail
