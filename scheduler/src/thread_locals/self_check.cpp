#include "thread_locals/self_check.hpp"

#include <cxxabi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <future>
#include <system_error>

#include "system/opaque.hpp"
#include "system/sanitizers.hpp"
#include "thread_locals/dormant_thread.hpp"
#include "thread_locals/program.hpp"
#include "weft/scheduler/errno.hpp"
#include "weft/scheduler/signal_mask.hpp"

extern "C" void* __dso_handle;  // NOLINT(readability-identifier-naming)

namespace weft::detail {
namespace {

/// What a thread can tell of itself.
struct Identity {
  pthread_t handle{};
  clockid_t cpu_clock = 0;  // Made from the id in the control block.
  int* error_number = nullptr;
  ThreadContext* context = nullptr;
};

WEFT_OPAQUE void read_identity(Identity& identity) noexcept {
  identity = {.handle = pthread_self(), .error_number = &errno, .context = &thread_context};
  pthread_getcpuclockid(identity.handle, &identity.cpu_clock);
}

// It stays on its own stack. Changing stacks is no business of the C library's.
WEFT_UNINSTRUMENTED void visit(Carrier& carrier, const ControlBlock& home,
                               const ControlBlock& other, Identity& seen,
                               bool& destructor_ran) noexcept {
  if (__tsan_release) __tsan_release(&seen);
  move_thread(carrier, home, other);
  if (__tsan_acquire) __tsan_acquire(&seen);
  read_identity(seen);
  abi::__cxa_thread_atexit([](void* ran) { *static_cast<bool*>(ran) = true; }, &destructor_ran,
                           &__dso_handle);
  if (__tsan_release) __tsan_release(&seen);
  move_thread(carrier, other, home);
  if (__tsan_acquire) __tsan_acquire(&seen);
}

bool try_a_dormant_thread() {
  if (!find_layout()) return false;
  const std::size_t size = 256 * 1024 + thread_local_bytes().in_all;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::system_category(), "mmap");
  const auto dormant = DormantThread::create({static_cast<std::byte*>(memory), size});
  if (!dormant) {
    munmap(memory, size);
    throw std::system_error(EAGAIN, std::system_category(), "pthread_create");
  }

  Carrier carrier;
  const CarrierRegistration registration(carrier);
  Identity before;
  Identity there;
  Identity afterwards;
  static bool destructor_ran = false;
  read_identity(before);
  visit(carrier, ControlBlock::current(), dormant->block(), there, destructor_ran);
  read_identity(afterwards);

  // Until it has finished, glibc may still write to the memory.
  if (!dormant->finish(after(std::chrono::seconds(10)))) return false;
  munmap(memory, size);
  return destructor_ran && there.handle != before.handle && there.cpu_clock == before.cpu_clock &&
         there.error_number == dormant->block().error_number &&
         there.context == dormant->block().context && afterwards.handle == before.handle &&
         afterwards.cpu_clock == before.cpu_clock;
}

}  // namespace

bool own_thread_locals_work() {
  static const bool works = [] {
    const ProcessSignalsBlocked signals;
    std::packaged_task<bool()> trial(try_a_dormant_thread);
    std::future<bool> result = trial.get_future();
    // Nothing may be joining the thread while the id is out of its control block.
    std::thread thread(std::move(trial));
    result.wait();
    thread.join();
    return result.get();
  }();
  return works;
}

}  // namespace weft::detail
