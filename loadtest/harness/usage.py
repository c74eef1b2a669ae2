"""What a process and its descendants, such as nginx's worker, use."""

import ctypes
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .machine import MeasurementError

_libc = ctypes.CDLL(None)


def cpu_nanoseconds(pid: int) -> int:
    """User and system time of all threads, ended ones too. /proc has it only in 10 ms ticks."""
    return sum(time.clock_gettime_ns(_cpu_clock(member)) for member in _family(pid))


def resident_bytes(pid: int) -> int:
    # Unlike the counters in statm, smaps_rollup is exact.
    return sum(
        int(line.split()[1]) * 1024
        for member in _family(pid)
        for line in Path(f"/proc/{member}/smaps_rollup").read_text().splitlines()
        if line.startswith("Rss:")
    )


def _cpu_clock(pid: int) -> int:
    clock = ctypes.c_int()
    if _libc.clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise MeasurementError(f"process {pid} ended while it was measured")
    return clock.value


def _family(pid: int) -> Iterator[int]:
    yield pid
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # the thread has just ended
            for child in (thread / "children").read_text().split():
                yield from _family(int(child))
