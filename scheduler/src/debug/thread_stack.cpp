#include "debug/thread_stack.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <iterator>
#include <mutex>
#include <string>
#include <thread>

#include "weft/scheduler/errno.hpp"
#include "weft/scheduler/time.hpp"

namespace weft::detail {
namespace {

// One sample at a time. `asked` holds the thread's id until its handler, or the asker, takes it.
struct {
  std::mutex turn;
  std::atomic<pid_t> asked{0};
  std::atomic<bool> answered{false};
  std::array<void*, max_frames> frames{};
  std::size_t depth = 0;
} sample;

void on_sample_signal(int /*signal*/) {
  const int saved_errno = errno;
  if (pid_t self = gettid(); sample.asked.compare_exchange_strong(self, 0)) {
    sample.depth = unwind(sample.frames.data());
    sample.answered = true;
  }
  errno = saved_errno;
}

// False if the program has a use of its own for the signal.
bool claim_sample_signal() noexcept {
  struct sigaction action{};
  sigaction(SIGURG, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return action.sa_handler == on_sample_signal;
  action.sa_handler = on_sample_signal;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  return sigaction(SIGURG, &action, nullptr) == 0;
}

// Through the kernel, so that it is safe whatever the thread does to that memory meanwhile.
std::vector<void*> read_words(std::uintptr_t address, std::size_t size) {
  std::vector<void*> words(size / sizeof(void*));
  const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  const ssize_t got = pread(memory, words.data(), size, static_cast<off_t>(address));
  close(memory);
  words.resize(got > 0 ? got / sizeof(void*) : 0);
  return words;
}

}  // namespace

[[gnu::noinline]] std::size_t unwind(void** frames) noexcept {
  struct Walk {
    void** frames;
    std::size_t depth;
  } walk{frames, 0};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        auto& [found, depth] = *static_cast<Walk*>(state);
        if (const auto address = _Unwind_GetIP(context))
          found[depth++] = reinterpret_cast<void*>(address);
        return depth < max_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.depth;
}

std::vector<void*> search_sleeping_stack(pid_t thread, void* outermost) {
  // The file is "running", or ends in the stack pointer and the program counter.
  std::ifstream file("/proc/self/task/" + std::to_string(thread) + "/syscall");
  const std::vector<std::string> fields(std::istream_iterator<std::string>(file), {});
  if (fields.size() < 3) return {};
  std::vector<void*> frames{reinterpret_cast<void*>(std::stoull(fields.back(), nullptr, 16))};
  const std::uintptr_t top = std::stoull(fields[fields.size() - 2], nullptr, 16);

  constexpr std::size_t most_searched = 256 * 1024;
  for (void* word : read_words(top, most_searched)) {
    void* function = _Unwind_FindEnclosingFunction(word);
    // A pointer to a function is that function's first byte, and a return address never is.
    if (!function || _Unwind_FindEnclosingFunction(static_cast<char*>(word) + 1) == word) continue;
    frames.push_back(word);
    if (function == outermost || frames.size() == max_frames) break;
  }
  return frames;
}

std::vector<void*> sample_running_stack(pid_t thread) {
  const std::scoped_lock turn(sample.turn);
  if (!claim_sample_signal()) return {};
  sample.answered = false;
  sample.asked = thread;
  tgkill(getpid(), thread, SIGURG);
  const TimePoint give_up = after(std::chrono::milliseconds(100));
  while (!sample.answered) {
    if (Clock::now() > give_up && sample.asked.exchange(0) == thread) return {};
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  // The first three are `unwind`, the handler and the kernel's way back from it.
  std::vector<void*> frames(sample.frames.begin() + std::min<std::size_t>(3, sample.depth),
                            sample.frames.begin() + sample.depth);
  return frames;
}

}  // namespace weft::detail
