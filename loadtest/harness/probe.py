"""What a light request waits while the server is busy with others."""

import math
import socket
import time
from collections import Counter
from dataclasses import dataclass
from http import HTTPStatus
from statistics import median

from . import open_loop
from .client import HOST, PLAINTEXT
from .machine import MeasurementError
from .report import p99

INTERVAL_SECONDS = 0.005


class Requester:
    """One connection, with less delay of its own than http.client has."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((HOST, port), timeout=60)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.probe()

    def close(self) -> None:
        self._socket.close()

    def send(self, path: str) -> None:
        self._socket.sendall(f"GET {path} HTTP/1.1\r\nHost: probe\r\n\r\n".encode())

    def receive_status(self) -> int:
        reply = self._socket.recv(4096)
        if not reply.startswith(b"HTTP/1.1 "):
            raise ConnectionError(f"a probe was answered with {reply!r}")
        return int(reply[9:12])

    def receive(self) -> None:
        if (status := self.receive_status()) != HTTPStatus.OK:
            raise MeasurementError(f"a probe was answered with {status}")

    def probe(self) -> None:
        self.send(PLAINTEXT)
        self.receive()


@dataclass(frozen=True)
class Probes:
    waits_ms: list[float]
    failures: Counter[str]

    @property
    def p50_ms(self) -> float:
        return median(self.waits_ms)

    @property
    def p99_ms(self) -> float:
        return p99(self.waits_ms)

    @property
    def outcome(self) -> str:
        failed = ", ".join(f"{count:,} {kind}" for kind, count in self.failures.items())
        return failed or f"all {len(self.waits_ms):,}"


def run(requester: Requester, seconds: float) -> Probes:
    """Timed from when each was due, so that a stall counts for every probe that it holds up."""
    count = round(seconds / INTERVAL_SECONDS)
    start = time.monotonic()
    waits: list[float] = []
    failures: Counter[str] = Counter()
    for number in range(count):
        due = start + number * INTERVAL_SECONDS
        time.sleep(max(0, due - time.monotonic()))
        try:
            requester.send(PLAINTEXT)
            status = requester.receive_status()
        except OSError:  # The connection has ended or timed out, so the rest fail with this one.
            failures["unanswered"] = count - number
            waits += [math.inf] * (count - number)
            break
        waits.append((time.monotonic() - due) * 1e3)
        if status != HTTPStatus.OK:
            failures[f"got {status}"] += 1
    return Probes(waits, failures)


def run_independently(port: int, seconds: float) -> Probes:
    """No probe waits for an earlier one, since each takes a connection that is free.

    One connection gets one reply between two handlers that compute. If those take as long as the
    interval, it falls ever further behind, although each reply is prompt.
    """
    results = open_loop.offer(port, PLAINTEXT, open_loop.evenly((1 / INTERVAL_SECONDS, seconds)))
    return Probes(
        [result.since_due_ms for result in results],
        Counter(f"got {result.status}" for result in results if result.status != HTTPStatus.OK),
    )
