"""What a light request waits while the server is busy with others."""

import socket
import time

from .client import HOST, PLAINTEXT
from .machine import MeasurementError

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

    def receive(self) -> None:
        reply = self._socket.recv(4096)
        if not reply.startswith(b"HTTP/1.1 200 "):
            raise MeasurementError(f"a probe was answered with {reply!r}")

    def probe(self) -> None:
        self.send(PLAINTEXT)
        self.receive()


def waits_ms(requester: Requester, seconds: float) -> list[float]:
    """Timed from when each was due, so that a stall counts for every probe that it holds up."""
    start = time.monotonic()
    waits = []
    for number in range(round(seconds / INTERVAL_SECONDS)):
        due = start + number * INTERVAL_SECONDS
        time.sleep(max(0, due - time.monotonic()))
        requester.probe()
        waits.append((time.monotonic() - due) * 1e3)
    return waits
