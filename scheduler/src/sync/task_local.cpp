#include "weft/scheduler/task_local.hpp"

#include <cxxabi.h>

#include "core/task_life.hpp"
#include "system/opaque.hpp"
#include "system/thread_context.hpp"

extern "C" void* __dso_handle;  // NOLINT(readability-identifier-naming)

namespace weft::detail {
namespace {

WEFT_OPAQUE LocalValue*& newest_local() noexcept {
  if (Task* task = current_task()) return task->locals;
  return thread_context.plain_locals;
}

}  // namespace

// Not the TaskLocal's address, which a later one of another type could have too.
std::uint64_t new_local_key() noexcept {
  static std::atomic<std::uint64_t> keys{0};
  return ++keys;
}

LocalValue* find_local(std::uint64_t key) noexcept {
  LocalValue* value = newest_local();
  while (value && value->key != key) value = value->older;
  return value;
}

void add_local(std::uint64_t key, std::unique_ptr<LocalValue> value) noexcept {
  LocalValue*& newest = newest_local();
  if (!newest && !current_task()) {
    // By hand, since a thread_local with a destructor would be a second variable.
    abi::__cxa_thread_atexit([](void* list) { destroy_locals(*static_cast<LocalValue**>(list)); },
                             &newest, &__dso_handle);
  }
  value->key = key;
  value->older = newest;
  newest = value.release();
}

void NewTask::inherit_locals() {
  LocalValue** end = &task_->locals;
  for (const LocalValue* value = newest_local(); value; value = value->older) {
    if (std::unique_ptr<LocalValue> copy = value->copy_for_child()) {
      copy->older = nullptr;
      *end = copy.release();
      end = &(*end)->older;
    }
  }
}

// A destructor may use other locals, and even make new ones.
void destroy_locals(LocalValue*& newest) noexcept {
  while (newest) delete std::exchange(newest, newest->older);
}

}  // namespace weft::detail
