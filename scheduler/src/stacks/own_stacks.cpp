#include "stacks/own_stacks.hpp"

#include <malloc.h>

#include <algorithm>
#include <new>

#include "system/thread.hpp"
#include "thread_locals/program.hpp"
#include "weft/scheduler/signal_mask.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t room_for_glibc = std::size_t{16} * 1024;

}  // namespace

OwnStacks::OwnStacks(Settings settings)
    : settings_(std::move(settings)),
      memory_(settings_.stack_size + thread_local_bytes().in_all + room_for_glibc,
              thread_guard_size, settings_.most_stacks) {}

Stack* OwnStacks::take() noexcept {
  std::unique_lock lock(lock_);
  Stack* stack = take_front(idle_);
  if (stack) idle_count_.note_taken();
  ++in_use_;
  const bool running_low = idle_count_.count() < spares_wanted() / 2;
  lock.unlock();

  if (running_low) wake_keeper();
  if (!stack) stack = make();
  if (!stack) {
    lock.lock();
    --in_use_;
  }
  return stack;
}

void OwnStacks::give(Stack& stack) noexcept {
  const std::scoped_lock lock(lock_);
  idle_.push_front(stack);
  idle_count_.note_given();
  --in_use_;
}

bool OwnStacks::has_idle() noexcept {
  const std::scoped_lock lock(lock_);
  return idle_count_.count() > 0;
}

std::size_t OwnStacks::spares_wanted() const noexcept {
  return settings_.makes_spares ? std::min<std::size_t>(in_use_ / 32 * 4, 128) : 0;
}

// A stack that is freed while the system gives no thread could not be made again.
std::size_t OwnStacks::spares_kept() const noexcept {
  return std::max<std::size_t>(spares_wanted(), last_make_failed_ ? 32 : 0);
}

Stack* OwnStacks::make() noexcept {
  const BlockPool::Block block = blocks().take();
  if (!block.memory) return nullptr;
  const std::optional<DormantThread> thread = DormantThread::create(memory_.usable(block));
  last_make_failed_ = !thread;
  if (!thread) {
    blocks().give(block);
    return nullptr;
  }
  return set_up(block, *thread);
}

Stack* OwnStacks::set_up(BlockPool::Block block, const DormantThread& thread) noexcept {
  const std::span<std::byte> memory = memory_.usable(block);
  std::byte* header = thread.free_top() - sizeof(Stack);
  return new (header)
      Stack{.context = Context({memory.data(), header}, settings_.entry, thread.block()),
            .block = block,
            .memory = memory,
            .nominal_size = settings_.stack_size,
            .thread = thread};
}

bool OwnStacks::free(Stack& stack) noexcept {
  stack.context.abandon();
  const DormantThread thread = stack.thread;
  const BlockPool::Block block = stack.block;
  if (!thread.finish()) {
    set_up(block, thread);  // Trying has overwritten the header.
    return false;
  }
  blocks().give(block);
  return true;
}

void OwnStacks::age() noexcept {
  std::unique_lock lock(lock_);
  idle_count_.age(spares_kept());
  const bool has_chores = idle_count_.surplus() > 0 || trim_is_due();
  lock.unlock();
  if (has_chores) wake_keeper();
}

bool OwnStacks::has_surplus() noexcept {
  const std::scoped_lock lock(lock_);
  return idle_count_.count() > spares_kept() || trim_is_due();
}

void OwnStacks::wake_keeper() noexcept {
  keeper_signal_.raise();
  if (has_keeper_) return;
  const std::unique_lock lock(starting_, std::try_to_lock);
  if (!lock || has_keeper_) return;
  try {
    const ProcessSignalsBlocked signals;
    keeper_ = std::thread([this] { keep(); });
    has_keeper_ = true;
  } catch (const std::exception&) {
    // The next call tries again.
  }
}

void OwnStacks::keep() noexcept {
  describe_this_thread(settings_.keeper_name, std::chrono::microseconds(50));
  while (!closed_) {
    if (do_one_chore()) continue;
    // Those threads and their slabs had heap memory too, which glibc would keep.
    if (trim_is_due() && !blocks().holds_idle_memory()) {
      freed_since_trim_ = 0;
      malloc_trim(0);
    }
    keeper_signal_.wait(never);
  }
}

// False if there is none, or it failed.
bool OwnStacks::do_one_chore() noexcept {
  std::unique_lock lock(lock_);
  Stack* stack = nullptr;
  if (idle_count_.surplus() > 0) {
    stack = &idle_.back();
    idle_.pop_back();
    idle_count_.note_freed(1);
    lock.unlock();
    ++freed_since_trim_;
    if (free(*stack)) return true;
    lock.lock();
    add_last(*stack);
    return false;
  }
  if (idle_count_.count() >= spares_wanted()) return false;
  lock.unlock();
  stack = make();
  if (!stack) return false;
  lock.lock();
  add_last(*stack);
  return true;
}

void OwnStacks::add_last(Stack& stack) noexcept {
  idle_.push_back(stack);
  idle_count_.note_given();
}

void OwnStacks::close() noexcept {
  closed_ = true;
  keeper_signal_.raise();
  if (keeper_.joinable()) keeper_.join();
  // One that cannot be finished stays mapped, since glibc still lists it.
  while (Stack* stack = take_front(idle_)) free(*stack);
}

}  // namespace weft::detail
