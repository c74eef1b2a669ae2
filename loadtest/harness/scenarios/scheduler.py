"""Weft's scheduler against Go's, on one P."""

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
SECONDS = 0.2
PATIENCE_SECONDS = 60


def _weft_nanoseconds(benchmark: str, core: int) -> float:
    program = programs.cmake_target("scheduler_benchmarks")
    flags = (f"filter=^{benchmark}/", f"min_time={SECONDS}", "format=json", "time_unit=ns")
    command = [str(program), *(f"--benchmark_{flag}" for flag in flags)]
    [result] = json.loads(output_on(core, command, PATIENCE_SECONDS))["benchmarks"]
    return float(result["real_time"])


def _go_nanoseconds(benchmark: str, core: int) -> float:
    program = programs.go_program("scheduler", "test", "-c")
    flags = (f"bench=^Benchmark{benchmark}$", f"benchtime={SECONDS}s", "cpu=1")
    command = [str(program), *(f"-test.{flag}" for flag in flags)]
    output = output_on(core, command, PATIENCE_SECONDS)
    result = re.search(r"([\d.]+) ns/op", output)
    if not result:
        raise MeasurementError(f"Go printed no time for {benchmark}:\n{output}")
    return float(result[1])


def _compare(benchmark: str, options: Options) -> tuple[Row, Goal]:
    sides: list[Callable[[str, int], float]] = [_weft_nanoseconds, _go_nanoseconds]
    times = take_turns(sides, options.rounds, lambda side: side(benchmark, options.cores.server))
    weft, go = times[_weft_nanoseconds], times[_go_nanoseconds]
    ratio = median_ratio(weft, go)
    work = BENCHMARKS[benchmark]
    row = {
        "work": work,
        "Weft": f"{median(weft):.0f} ns",
        "Go": f"{median(go):.0f} ns",
        "Weft to Go": f"{ratio:.2f}",
    }
    return row, Goal(f"{work}: at most Go's time", f"{ratio:.3f} times", ratio <= 1)


def scheduler(options: Options) -> Section:
    results = [_compare(benchmark, options) for benchmark in BENCHMARKS]
    return Section(
        "Scheduler, 1 P",
        f"Against Go 1.26. Rounds: {options.rounds} of {SECONDS} s. Figures are medians.",
        [row for row, _ in results],
        [goal for _, goal in results],
    )
