"""What a server costs while nothing is asked of it."""

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass

from .. import client, usage
from ..machine import allow_open_files
from ..options import Options
from ..report import Goal, Section, mebibytes
from ..servers import HTTP1_SERVERS, Name, Server, running

CONNECTIONS = 10_000
SETTLING_SECONDS = 1


@dataclass(frozen=True)
class Footprint:
    bytes_before: int
    bytes_after: int
    dropped: int

    @property
    def bytes_each(self) -> float:
        return (self.bytes_after - self.bytes_before) / CONNECTIONS


def _hold_connections(server: Server) -> Footprint:
    before = usage.resident_bytes(server.pid)
    with ExitStack() as stack:
        connections = []
        for _ in range(CONNECTIONS):
            connections.append(stack.enter_context(closing(client.connect(server.port))))
            client.fetch_plaintext(connections[-1])
        time.sleep(SETTLING_SECONDS)
        after = usage.resident_bytes(server.pid)
        dropped = sum(not client.is_idle_and_open(connection) for connection in connections)
    return Footprint(before, after, dropped)


def idle_connections(options: Options) -> Section:
    allow_open_files(CONNECTIONS + 1000)
    with running(HTTP1_SERVERS, options) as servers:
        footprints = {server.name: _hold_connections(server) for server in servers}
    weftd = footprints[Name.WEFTD]
    met = weftd.bytes_each <= 1024 and not weftd.dropped
    return Section(
        f"{CONNECTIONS:,} idle connections",
        "Resident memory, without the kernel's socket buffers, after one request on each "
        "connection. nginx sets most of its share aside at start.",
        [
            {
                "server": name,
                "before": mebibytes(footprint.bytes_before),
                "after": mebibytes(footprint.bytes_after),
                "per connection": f"{footprint.bytes_each:,.0f} B",
                "dropped": str(footprint.dropped),
            }
            for name, footprint in footprints.items()
        ],
        [Goal("at most 1 KiB each", f"{weftd.bytes_each:,.0f} B", met)],
        weftd_had_errors=weftd.dropped > 0,
    )


def no_load(options: Options) -> Section:
    seconds = min(options.rounds, 10)
    with running(HTTP1_SERVERS, options) as servers:
        time.sleep(SETTLING_SECONDS)
        before = {server: usage.cpu_nanoseconds(server.pid) for server in servers}
        time.sleep(seconds)
        shares = {
            server.name: (usage.cpu_nanoseconds(server.pid) - before[server]) / (seconds * 1e9)
            for server in servers
        }
    weftd = shares[Name.WEFTD]
    return Section(
        "No load",
        f"CPU time over {seconds} s, after one request.",
        [{"server": name, "share of a core": f"{share:.3%}"} for name, share in shares.items()],
        [Goal("under 0.5% of a core", f"{weftd:.3%}", weftd < 0.005)],
    )
