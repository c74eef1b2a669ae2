"""The life of one server's process."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .client import HOST
from .machine import PLAIN_ENVIRONMENT, Command, MeasurementError

PATIENCE_SECONDS = 10


@contextmanager
def reserved_ports() -> Iterator[tuple[int, int]]:
    """Two loopback ports, which the kernel gives to nobody else even while their server is down."""
    with ExitStack() as stack:
        first, second = (stack.enter_context(socket.socket()) for _ in range(2))
        for holder in (first, second):
            # A server can bind the port too, since the holder never listens.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind((HOST, 0))
        yield first.getsockname()[1], second.getsockname()[1]


class Process:
    def __init__(self, name: str, command: Command, log: Path) -> None:
        self._name = name
        self._log = log
        self._killed = False
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                command, env=PLAIN_ENVIRONMENT, stdout=output, stderr=output, process_group=0
            )
        self.pid = self._process.pid

    def await_port(self, port: int) -> float:
        """Returns the last time at which the port was known to be closed."""
        start = closed = time.monotonic()
        while self._process.poll() is None and closed < start + PATIENCE_SECONDS:
            attempt = time.monotonic()
            try:
                socket.create_connection((HOST, port), PATIENCE_SECONDS).close()
                return closed
            except ConnectionRefusedError:
                closed = attempt
                time.sleep(0.002)
        raise MeasurementError(f"{self._name} did not listen within {PATIENCE_SECONDS} s")

    def kill(self) -> None:
        self._killed = True
        os.killpg(self.pid, signal.SIGKILL)
        self._process.wait()

    def stop(self) -> None:
        """Lets it drain. Raises if it had already failed by itself."""
        if self._process.poll() and not self._killed:
            log = self._log.read_text(errors="replace")
            raise MeasurementError(f"{self._name} exited with {self._process.returncode}:\n{log}")
        self._process.terminate()
        try:
            self._process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
