// Its thread-locals are as large as a thread's whole stack.
#include <array>
#include <atomic>
#include <string>

#include "check.hpp"

namespace {

thread_local std::array<volatile char, std::size_t{8} << 20U> buffer;

[[gnu::noinline]] int use_stack() {
  std::array<volatile char, std::size_t{7} << 20U> frame;
  frame.front() = 1;
  return frame.front();
}

}  // namespace

int main() {
  constexpr int max_threads = 8;
  std::string first_line;
  std::atomic<int> inside = 0;
  const auto keep = [&](weft::Severity, std::string_view line) {
    if (first_line.empty()) first_line = line;
  };
  weft::run({.procs = 2, .max_threads = max_threads, .log = keep}, [&] {
    in_tasks(200, [&](int user) {
      check(++inside < max_threads, "no more than max_threads tasks have started");
      buffer.back() = static_cast<char>(user);
      wait_a_little();
      check(buffer.back() == static_cast<char>(user), "each task keeps its bytes");
      check(use_stack() == 1, "the variables take nothing from the stack");
      --inside;
    });
  });
  check(first_line.find("only max_threads tasks") != std::string::npos, "the log says why");
}
