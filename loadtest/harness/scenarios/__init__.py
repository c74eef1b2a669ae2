"""Every scenario, by its name on the command line."""

from collections.abc import Callable

from ..options import Options
from ..report import Section
from . import at_rest, blocking, in_process, scheduler, under_load

SCENARIOS: dict[str, Callable[[Options], Section]] = {
    "plaintext": under_load.plaintext,
    "pipelined": under_load.pipelined,
    "busy-connections": under_load.busy_connections,
    "idle-connections": at_rest.idle_connections,
    "no-load": at_rest.no_load,
    "scheduler": scheduler.scheduler,
    "stall": blocking.stall,
    "block": blocking.block,
    "stall-burst": blocking.stall_burst,
    "short-stalls": blocking.short_stalls,
    "spin": blocking.spin,
    "thread-cap": blocking.thread_cap,
    "parked-tasks": in_process.parked_tasks,
    "adaptive-rules": in_process.adaptive_rules,
}
