"""Load that goes on in the background while a scenario stages an incident."""

import json
import signal
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import wrk
from .machine import PLAIN_ENVIRONMENT, MeasurementError, pinned
from .servers import Server
from .waiting import happens
from .wrk import Load

LONGEST_SECONDS = 60


@dataclass
class Tally:
    replies: int = 0
    errors: Counter[str] = field(default_factory=Counter)

    @property
    def failed(self) -> int:
        return self.errors.total()

    def __str__(self) -> str:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.errors.items())
        return f"{kinds or 'none'} of {self.replies:,}"


def total(tallies: Iterable[Tally]) -> Tally:
    result = Tally()
    for tally in tallies:
        result.replies += tally.replies
        result.errors += tally.errors
    return result


@contextmanager
def steady(server: Server, load: Load, core: int) -> Iterator[Tally]:
    """Runs wrk for as long as the block lasts. The tally is filled in after the block."""
    tally = Tally()
    command = pinned(core, wrk.command_for(server, replace(load, seconds=LONGEST_SECONDS)))
    with tempfile.TemporaryDirectory(prefix="weft-loadtest-") as folder:
        finish = Path(folder, "finish")  # See wrk.lua.
        environment = {**PLAIN_ENVIRONMENT, "FINISH_FILE": str(finish)}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as run:
            try:
                yield tally
                if run.poll() is not None:
                    raise MeasurementError("wrk ended before the incident did")
                finish.touch()
                happens(lambda: finish.stat().st_size >= load.connections, load.timeout_seconds)
            finally:
                run.send_signal(signal.SIGINT)
            summary = json.loads(run.communicate()[0].splitlines()[-1])
        unanswered = load.connections - finish.stat().st_size
    tally.replies = summary["requests"]
    tally.errors = +Counter(summary["errors"], unanswered=unanswered)
    if tally.replies == 0:
        raise MeasurementError(f"{server.name} answered no request")
