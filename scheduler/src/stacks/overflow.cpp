#include "stacks/overflow.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <mutex>
#include <new>
#include <string_view>

namespace weft::detail {
namespace {

constexpr std::size_t signal_stack_size = std::size_t{64} * 1024;

struct sigaction previous_action;
OverflowReporter::Diagnose diagnose_fault = nullptr;

void say(std::string_view text) noexcept {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

void report(const OverflowReporter::Overflow& overflow) noexcept {
  std::array<char, 24> digits{};
  const std::size_t kibibytes = overflow.stack_size / 1024;
  const char* end = std::to_chars(digits.begin(), digits.end(), kibibytes).ptr;
  say("weft: stack overflow in task \"");
  say(overflow.task_name);
  say("\": it needs more than its ");
  say({digits.data(), end});
  say(" KiB; raise scheduler.stack_size\n");
}

void on_fault(int signal, siginfo_t* info, void* context) {
  if (const auto overflow = diagnose_fault(info->si_addr)) report(*overflow);

  if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);  // Delivered on return, so that a core file shows the faulting frame.
  } else if (previous_action.sa_flags & SA_SIGINFO) {
    previous_action.sa_sigaction(signal, info, context);
  } else {
    previous_action.sa_handler(signal);
  }
}

void install_handler(OverflowReporter::Diagnose diagnose) noexcept {
  diagnose_fault = diagnose;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_action);
}

}  // namespace

OverflowReporter::OverflowReporter(Diagnose diagnose) noexcept {
  static std::once_flag installed;
  std::call_once(installed, install_handler, diagnose);

  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if (!(stack.ss_flags & SS_DISABLE)) return;  // A sanitizer has given the thread one.
  signal_stack_.reset(new (std::nothrow) std::byte[signal_stack_size]);
  stack = {.ss_sp = signal_stack_.get(), .ss_flags = 0, .ss_size = signal_stack_size};
  if (signal_stack_) sigaltstack(&stack, nullptr);
}

OverflowReporter::~OverflowReporter() {
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  if (signal_stack_) sigaltstack(&none, nullptr);
}

}  // namespace weft::detail
