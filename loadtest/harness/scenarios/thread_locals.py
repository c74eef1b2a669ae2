"""What a task's own thread-locals cost, beside shared ones."""

from ctypes.util import find_library
from dataclasses import dataclass
from functools import partial
from statistics import median

from .. import wrk
from ..machine import Command, MeasurementError
from ..options import Mode, Options
from ..report import Goal, Section, mebibytes
from ..rounds import median_ratio, take_turns
from ..servers import Name, Setup, running
from ..wrk import Load, Sample
from .in_process import medians, workload

MALLOC_SIZES = 40
RESIDENT_GOAL_KIB = {Mode.SHARED: 5, Mode.OWN: 10}


def _serve_plaintext(mode: Mode, options: Options) -> Sample:
    # A new process for each turn, so that the luck of one's memory layout cannot favour a mode.
    setup = Setup(settings=(f"scheduler.thread_locals={mode}",))
    with running([Name.APP], options, setup) as [server]:
        return wrk.measure(server, Load(128), options.cores.client)


def user_plaintext(options: Options) -> Section:
    samples = take_turns(list(Mode), options.rounds, partial(_serve_plaintext, options=options))
    cpu = {mode: [sample.cpu_us_per_request for sample in samples[mode]] for mode in Mode}
    errors = {mode: sum(sample.errors.total() for sample in samples[mode]) for mode in Mode}
    ratio = median_ratio(cpu[Mode.OWN], cpu[Mode.SHARED])
    return Section(
        "A user's `/plaintext` with a `thread_local`",
        f"128 connections. Rounds: {options.rounds} of 1 s, each on a new process. Errors are "
        "totals, the rest medians.",
        [
            {
                "thread-locals": mode,
                "requests/s": f"{median(sample.requests_per_second for sample in turns):,.0f}",
                "CPU/request": f"{median(cpu[mode]):.2f} µs",
                "memory": mebibytes(median(sample.resident_bytes for sample in turns)),
                "errors": str(errors[mode] or "none"),
            }
            for mode, turns in samples.items()
        ],
        [Goal("CPU with own at most 1.02 of that with shared", f"{ratio:.3f}", ratio <= 1.02)],
        weftd_had_errors=any(errors.values()),
    )


@dataclass(frozen=True)
class Allocator:
    name: str
    tasks: int
    wrapper: Command = ()


def _jemalloc() -> Allocator:
    # Looked up first, since the dynamic linker only warns of a preload that it cannot find.
    library = find_library("jemalloc")
    if not library:
        raise MeasurementError("jemalloc is missing; install Debian's libjemalloc2")
    return Allocator("jemalloc", 10_000, ("env", f"LD_PRELOAD={library}"))


def _park(mode: Mode, allocator: Allocator, sizes: int, options: Options) -> list[float]:
    arguments = ("footprint", str(allocator.tasks), str(sizes))
    return workload(options, mode, *arguments, wrapper=allocator.wrapper)


def task_footprint(options: Options) -> Section:
    rounds = max(1, options.rounds // 10)
    glibc = Allocator("glibc", 100_000)
    rows, goals = [], []
    for allocator in (glibc, _jemalloc()):
        for sizes in (0, MALLOC_SIZES):
            park = partial(_park, allocator=allocator, sizes=sizes, options=options)
            for mode, (resident, page_tables, start) in medians(list(Mode), rounds, park).items():
                rows.append(
                    {
                        "allocator": allocator.name,
                        "sizes allocated": str(sizes),
                        "thread-locals": mode.value,
                        "tasks": f"{allocator.tasks:,}",
                        "resident": f"{resident:,.0f} B",
                        "page tables": f"{page_tables:,.0f} B",
                        "start and park": f"{start / 1e3:.1f} µs",
                    }
                )
                if allocator is glibc and sizes == 0:
                    limit = RESIDENT_GOAL_KIB[mode]
                    wording = f"{mode}: at most {limit} KiB resident before it allocates"
                    goals.append(Goal(wording, f"{resident:,.0f} B", resident <= limit * 1024))
    return Section(
        "A parked task",
        "Figures are for one task, on a new stack. Before it parks, it allocates and frees that "
        f"many sizes, from 24 B in steps of 24. Rounds: {rounds}. It needs Linux 6.13 or later, "
        "and 5 GiB.",
        rows,
        goals,
    )
