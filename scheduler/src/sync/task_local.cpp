#include "weft/scheduler/task_local.hpp"

#include "core/task_life.hpp"

namespace weft::detail {
namespace {

struct ThreadLocals {
  ThreadLocals() = default;
  ThreadLocals(const ThreadLocals&) = delete;
  ThreadLocals& operator=(const ThreadLocals&) = delete;
  ~ThreadLocals() { destroy_locals(newest); }

  LocalValue* newest = nullptr;
};

LocalValue*& newest_local() noexcept {
  if (Task* task = current_task()) return task->locals;
  thread_local ThreadLocals plain_thread;
  return plain_thread.newest;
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
