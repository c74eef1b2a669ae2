"""Every scenario, by its name on the command line."""

from collections.abc import Callable

from ..options import Options
from ..report import Section
from . import (
    at_rest,
    blocking,
    http2,
    in_process,
    isolation,
    json_order,
    production,
    scheduler,
    thread_locals,
    under_load,
)

SCENARIOS: dict[str, Callable[[Options], Section]] = {
    "plaintext": under_load.plaintext,
    "pipelined": under_load.pipelined,
    "json": under_load.json,
    "json-order": json_order.json_order,
    "echo": under_load.echo,
    "new-connections": under_load.new_connections,
    "https": under_load.https,
    "http2": http2.plaintext,
    "grpc": http2.grpc,
    "slow-stream": http2.slow_stream,
    "proxy": under_load.proxy,
    "small-file": under_load.small_file,
    "large-file": under_load.large_file,
    "overload": production.overload,
    "reloads": production.reloads,
    "quiet": production.quiet,
    "busy-connections": under_load.busy_connections,
    "idle-connections": at_rest.idle_connections,
    "no-load": at_rest.no_load,
    "scheduler": scheduler.scheduler,
    "task-tree": in_process.task_tree,
    "stall": blocking.stall,
    "block": blocking.block,
    "stall-burst": blocking.stall_burst,
    "short-stalls": blocking.short_stalls,
    "spin": blocking.spin,
    "thread-cap": blocking.thread_cap,
    "stalled-route": isolation.stalled_route,
    "compute-overload-5": isolation.compute_overload_5,
    "compute-overload-20": isolation.compute_overload_20,
    "compute-overload-100": isolation.compute_overload_100,
    "user-plaintext": thread_locals.user_plaintext,
    "task-footprint": thread_locals.task_footprint,
    "parked-tasks": in_process.parked_tasks,
    "adaptive-rules": in_process.adaptive_rules,
}
