#include "api/debugger_view.hpp"

#include <mutex>

#include "core/runtime.hpp"
#include "core/worker.hpp"

extern "C" {
// The root of the ring of views. Null until there has been one.
[[gnu::used]] constinit const void* weft_schedulers = nullptr;
}

namespace weft::detail {
namespace {

constinit std::mutex listing_schedulers;

IntrusiveList<DebuggerView>& debugger_views() {
  static auto& views = *new IntrusiveList<DebuggerView>;  // Outlives static destructors.
  return views;
}

}  // namespace

// None of these types has a virtual base, which is all that offsetof needs in practice.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
DebuggerView::DebuggerView(Runtime& runtime) noexcept
    : name(runtime.name().c_str()),
      mappings(runtime.tasks.blocks().all_.end().pointed_node()),
      newest_worker(&runtime.threads.newest_worker_),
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
  debugger_views().push_back(*this);
  weft_schedulers = debugger_views().end().pointed_node();
}
#pragma GCC diagnostic pop

DebuggerView::~DebuggerView() {
  const std::scoped_lock lock(listing_schedulers);
  debugger_views().erase(debugger_views().iterator_to(*this));
}

}  // namespace weft::detail
