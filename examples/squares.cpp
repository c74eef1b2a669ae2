// The scheduler alone: one task sends, and the first task receives.
#include <iostream>
#include <optional>

#include <weft/scheduler.hpp>

int main() {
  return weft::run({.procs = 2}, [] {
    weft::Channel<int> squares;
    weft::TaskGroup group;
    group.go([&] {
      for (int i = 0; i < 10; ++i) squares.send(i * i);
      squares.close();
    });
    while (std::optional<int> square = squares.receive()) std::cout << *square << '\n';
    group.wait();
    return 0;
  });
}
