// The smallest thread-local variable that a program can have.
#include "check.hpp"

namespace {
thread_local volatile char current_user = 0;
}

int main() {
  weft::run({.procs = 2}, [] {
    check(weft::scheduler_stats().own_thread_locals, "the variable is noticed");
    in_tasks(100, [](int user) {
      current_user = static_cast<char>(user);
      wait_a_little();
      check(current_user == user, "each task keeps its value");
    });
  });
}
