"""Weft's scheduler against Go's, on one P and on two."""

import json
import re
from collections.abc import Callable
from statistics import median

from .. import programs
from ..machine import MeasurementError, output_on
from ..options import Options
from ..report import Goal, Row, Section
from ..rounds import median_ratio, take_turns

# By the name that both programs in loadtest/scheduler/ give them.
BENCHMARKS = {
    "SpawnAndJoin": "spawn and join",
    "Yield": "yield, there and back",
    "ChannelRoundTrip": "channel round trip",
}
SECONDS = 0.1
PATIENCE_SECONDS = 60


def _weft_nanoseconds(benchmark: str, core: str) -> float:
    program = programs.cmake_target("scheduler_benchmarks")
    flags = (f"filter=^{benchmark}/", f"min_time={SECONDS}", "format=json", "time_unit=ns")
    command = [str(program), *(f"--benchmark_{flag}" for flag in flags)]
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


def _compare(benchmark: str, procs: int, options: Options) -> tuple[Row, Goal]:
    sides: list[Callable[[str, str], float]] = [_weft_nanoseconds, _go_nanoseconds]
    cores = options.cores.both if procs == 2 else str(options.cores.server)
    times = take_turns(sides, options.rounds, lambda side: side(benchmark, cores))
    weft, go = times[_weft_nanoseconds], times[_go_nanoseconds]
    ratio = median_ratio(weft, go)
    work = f"{BENCHMARKS[benchmark]}, {procs} P"
    row = {
        "work": work,
        "Weft": f"{median(weft):.0f} ns",
        "Go": f"{median(go):.0f} ns",
        "Weft to Go": f"{ratio:.2f}",
    }
    return row, Goal.at_most(0.5, ratio, f"{work}: time", "Go", work)


def scheduler(options: Options) -> Section:
    results = [_compare(benchmark, procs, options) for procs in (1, 2) for benchmark in BENCHMARKS]
    return Section(
        "Scheduler",
        f"Against Go 1.26. Rounds: {options.rounds} of {SECONDS} s. Figures are medians.",
        [row for row, _ in results],
        [goal for _, goal in results],
    )
