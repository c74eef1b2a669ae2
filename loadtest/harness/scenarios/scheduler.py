"""Weft's scheduler against Go's, in both modes of thread-locals, on one P and on two."""

import json
import re
from statistics import median

from .. import programs
from ..machine import MeasurementError, output_on
from ..options import Mode, Options
from ..report import Goal, Row, Section
from ..rounds import median_ratio, take_turns

# By the name that both programs in loadtest/scheduler/ give them.
BENCHMARKS = {
    "SpawnAndJoin": "spawn and join",
    "Yield": "yield, there and back",
    "ChannelRoundTrip": "channel round trip",
}
SHARE_OF_GO = {Mode.SHARED: 0.5, Mode.OWN: 1}
SECONDS = 0.1
PATIENCE_SECONDS = 60


def _weft_nanoseconds(benchmark: str, core: str, mode: Mode) -> float:
    program = programs.cmake_target("scheduler_benchmarks")
    flags = (f"filter=^{benchmark}/", f"min_time={SECONDS}", "format=json", "time_unit=ns")
    command = [str(program), f"--thread_locals={mode}", *(f"--benchmark_{flag}" for flag in flags)]
    [result] = json.loads(output_on(core, command, PATIENCE_SECONDS))["benchmarks"]
    return float(result["real_time"])


def _go_nanoseconds(benchmark: str, core: str) -> float:
    program = programs.go_program("scheduler", "test", "-c")
    flags = (f"bench=^Benchmark{benchmark}$", f"benchtime={SECONDS}s", f"cpu={core.count(',') + 1}")
    command = [str(program), *(f"-test.{flag}" for flag in flags)]
    output = output_on(core, command, PATIENCE_SECONDS)
    result = re.search(r"([\d.]+) ns/op", output)
    if not result:
        raise MeasurementError(f"Go printed no time for {benchmark}:\n{output}")
    return float(result[1])


def _compare(benchmark: str, procs: int, options: Options) -> tuple[Row, list[Goal]]:
    cores = options.cores.both if procs == 2 else str(options.cores.server)

    def measure(side: str) -> float:
        if side == "Go":
            return _go_nanoseconds(benchmark, cores)
        return _weft_nanoseconds(benchmark, cores, Mode(side))

    times = take_turns([*Mode, "Go"], options.rounds, measure)
    work = f"{BENCHMARKS[benchmark]}, {procs} P"
    row = {"work": work, "Go": f"{median(times['Go']):.0f} ns"}
    goals = []
    for mode in Mode:
        ratio = median_ratio(times[mode], times["Go"])
        row |= {mode: f"{median(times[mode]):.0f} ns", f"{mode} to Go": f"{ratio:.2f}"}
        label = f"{work}, {mode}"
        goals.append(Goal.at_most(SHARE_OF_GO[mode], ratio, f"{label}: time", "Go", label))
    return row, goals


def scheduler(options: Options) -> Section:
    results = [_compare(benchmark, procs, options) for procs in (1, 2) for benchmark in BENCHMARKS]
    return Section(
        "Scheduler",
        "With shared thread-locals and with each task's own, against Go 1.26. "
        f"Rounds: {options.rounds} of {SECONDS} s. Figures are medians.",
        [row for row, _ in results],
        [goal for _, goals in results for goal in goals],
    )
