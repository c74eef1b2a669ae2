// Weft's side of the scheduler comparison. benchmarks_test.go does the same work in Go.
// It has a processor for each CPU that it may run on.
//
//   scheduler_benchmarks --thread_locals=own|shared [--benchmark_...]

#include <benchmark/benchmark.h>

#include <iostream>
#include <optional>
#include <string_view>
#include <weft/scheduler.hpp>

#include "mode.hpp"

namespace {

void spawn_and_join(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    weft::TaskGroup group;
    group.go([] {});
    group.wait();
  }
}

// An iteration is two switches: to the partner and back.
void yield(benchmark::State& state) {
  weft::TaskGroup partner;
  partner.go([turns = state.max_iterations] {
    for (benchmark::IterationCount turn = 0; turn < turns; ++turn) weft::yield();
  });
  for ([[maybe_unused]] auto iteration : state) weft::yield();
  partner.wait();
}

void channel_round_trip(benchmark::State& state) {
  weft::Channel<int> there;
  weft::Channel<int> back;
  weft::TaskGroup partner;
  partner.go([&] {
    while (std::optional<int> value = there.receive()) back.send(*value);
  });
  for ([[maybe_unused]] auto iteration : state) {
    there.send(1);
    benchmark::DoNotOptimize(back.receive());
  }
  there.close();
  partner.wait();
}

// Real time, as in Go: a thread's CPU clock means nothing to a task that may change thread.
BENCHMARK(spawn_and_join)->Name("SpawnAndJoin")->UseRealTime();
BENCHMARK(yield)->Name("Yield")->UseRealTime();
BENCHMARK(channel_round_trip)->Name("ChannelRoundTrip")->UseRealTime();

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);  // Takes its own flags out.
  constexpr std::string_view flag = "--thread_locals=";
  const std::string_view given = argc == 2 ? argv[1] : "";
  const auto mode = parse_mode(given.starts_with(flag) ? given.substr(flag.size()) : "");
  if (!mode) {
    std::cerr << "usage: scheduler_benchmarks --thread_locals=own|shared [--benchmark_...]\n";
    return 2;
  }
  return weft::run({.thread_locals = *mode},
                   [] { return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1; });
}
