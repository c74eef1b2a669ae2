"""The scheduler without a server: its memory, and what each adaptive rule buys."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from .. import programs
from ..machine import Command, output_on
from ..options import Mode, Options
from ..report import Goal, Row, Section, mebibytes
from ..rounds import Contender, median_ratio, take_turns

TASKS = 1_000_000


def workload(options: Options, mode: Mode, *arguments: str, wrapper: Command = ()) -> list[float]:
    command = [*wrapper, programs.cmake_target("scheduler_workloads"), mode, *arguments]
    return [float(word) for word in output_on(options.cores.server, command, 300).split()]


def parked_tasks(options: Options) -> Section:
    each, returning_ms, left = workload(options, Mode.SHARED, "parked", str(TASKS))
    return Section(
        "A million tasks parked on a channel",
        "Resident memory, with shared thread-locals. It needs Linux 6.13 or later, and 5 GiB.",
        [
            {
                "each": f"{each:,.0f} B",
                "nine tenths returned after": f"{returning_ms / 1e3:.1f} s",
                "left a second later": mebibytes(left),
            }
        ],
        [
            Goal("at most 5 KiB each", f"{each:,.0f} B", each <= 5 * 1024),
            Goal("returned afterwards", f"{mebibytes(left)} left", left < each * TASKS / 100),
        ],
    )


def task_tree(options: Options) -> Section:
    program = programs.cmake_target("scheduler_workloads")
    times = take_turns(
        (str(options.cores.server), options.cores.both),
        options.rounds,
        lambda cores: float(output_on(cores, [program, Mode.SHARED, "tree"], 60)),
    )
    one, two = times.values()
    speedup = median_ratio(one, two)
    return Section(
        "A tree of a million tasks",
        "Each has ten children, and a leaf computes for about 1 µs. Thread-locals are shared. "
        f"Rounds: {options.rounds}.",
        [{"1 P": f"{median(one):.0f} ms", "2 Ps": f"{median(two):.0f} ms"}],
        [Goal("at least 1.85 times as fast on 2 Ps", f"{speedup:.2f} times", speedup >= 1.85)],
    )


def _near_memory_limit(options: Options, rule: str) -> list[float]:
    """Runs in a mount namespace of its own, where the cgroup's files say that 95% is in use."""
    with tempfile.TemporaryDirectory() as mock:
        for folder in (Path(mock), Path(mock, "memory")):
            folder.mkdir(exist_ok=True)
            (folder / "memory.max").write_text("100")
            (folder / "memory.current").write_text("95")
        script = 'mount --bind "$0" /sys/fs/cgroup && exec "$@"'
        wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, mock]
        return workload(options, Mode.SHARED, "burst", rule, wrapper=wrapper)


def medians(
    contenders: Sequence[Contender], rounds: int, measure: Callable[[Contender], list[float]]
) -> dict[Contender, list[float]]:
    """The median of each of a workload's figures."""
    return {
        contender: [median(figure) for figure in zip(*turns, strict=True)]
        for contender, turns in take_turns(contenders, rounds, measure).items()
    }


def adaptive_rules(options: Options) -> Section:
    rounds = max(1, options.rounds // 3)
    computing = medians(
        ("none", "io_first", "grow_slice"),
        rounds,
        lambda rule: workload(options, Mode.SHARED, "computing", rule),
    )
    burst = medians(
        ("none", "release_memory"), rounds, lambda rule: _near_memory_limit(options, rule)
    )

    def row(rule: str, figure: str, results: dict[str, list[float]], index: int) -> Row:
        off, on = results["none"][index], results[rule][index]
        return {"rule": f"`{rule}`", "figure": figure, "off": f"{off:,.0f}", "on": f"{on:,.0f}"}

    return Section(
        "Adaptive rules, 1 P",
        "Each alone. The first two: 8 tasks compute with checkpoints, beside 16 probes that are "
        "due every 5 ms. The last: 20,000 tasks end, under cgroup files that report 95% in use.",
        [
            *(
                row(rule, figure, computing, index)
                for rule in ("io_first", "grow_slice")
                for index, figure in enumerate(("probe p99, ms", "work a second"))
            ),
            row("release_memory", "ms until nine tenths are returned", burst, 1),
        ],
        [],
    )
