"""Every scenario, by its name on the command line."""

from collections.abc import Callable

from ..options import Options
from ..report import Section
from . import at_rest, scheduler, under_load

SCENARIOS: dict[str, Callable[[Options], Section]] = {
    "plaintext": under_load.plaintext,
    "pipelined": under_load.pipelined,
    "busy-connections": under_load.busy_connections,
    "idle-connections": at_rest.idle_connections,
    "no-load": at_rest.no_load,
    "scheduler": scheduler.scheduler,
}
