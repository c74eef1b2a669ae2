"""Starts and stops weftd and its peers, on free loopback ports."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from string import Template

from . import client, programs
from .client import HOST
from .machine import PLAIN_ENVIRONMENT, Command, MeasurementError, pinned
from .options import Options

PATIENCE_SECONDS = 10


class Name(StrEnum):
    WEFTD = "weftd"
    NGINX = "nginx"
    NET_HTTP = "net/http"
    FASTHTTP = "fasthttp"
    FLOOR = "floor"


@dataclass(frozen=True)
class Server:
    name: Name
    pid: int
    port: int
    admin_port: int  # weftd's


@contextmanager
def running(
    names: Sequence[Name], options: Options, settings: Sequence[str] = ()
) -> Iterator[list[Server]]:
    """Fresh servers, all on the server core, each of which has given one correct reply.

    `settings` are for weftd.
    """
    with ExitStack() as stack:
        yield [stack.enter_context(_running(name, options, settings)) for name in names]


def _command(
    name: Name, port: int, folder: Path, options: Options, settings: Sequence[str]
) -> Command:
    match name:
        case Name.WEFTD:
            weftd = options.weftd or programs.cmake_target("weftd", programs.BUILD)
            settings = ("demo=true", f"listen={HOST}:{port}", *settings)
            return [weftd, *(word for setting in settings for word in ("--set", setting))]
        case Name.NGINX:
            template = Template((programs.LOADTEST / "peers/nginx.conf").read_text())
            (folder / "nginx.conf").write_text(template.substitute(port=port))
            return ["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
        case Name.NET_HTTP:
            return [programs.go_program("peers/nethttp", "build"), f"{HOST}:{port}"]
        case Name.FASTHTTP:
            return [programs.go_program("peers/fasthttp", "build"), f"{HOST}:{port}"]
        case Name.FLOOR:
            return [programs.cmake_target("floor_server"), str(port)]


@contextmanager
def _running(name: Name, options: Options, settings: Sequence[str]) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="weft-loadtest-") as folder:
        port, admin_port = _free_ports()
        settings = (f"admin.listen={HOST}:{admin_port}", *settings)
        command = pinned(
            options.cores.server, _command(name, port, Path(folder), options, settings)
        )
        log = Path(folder, "log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, env=PLAIN_ENVIRONMENT, stdout=output, stderr=output, process_group=0
            )
        try:
            _await_first_reply(name, process, port)
            yield Server(name, process.pid, port, admin_port)
        finally:
            if process.poll() is not None:
                raise MeasurementError(
                    f"{name} exited with {process.returncode}:\n{log.read_text(errors='replace')}"
                )
            _stop(process)


def _free_ports() -> tuple[int, int]:
    with socket.create_server((HOST, 0)) as first, socket.create_server((HOST, 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def _await_first_reply(name: Name, process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with closing(client.connect(port)) as connection:
                return client.fetch_plaintext(connection)
        except ConnectionRefusedError:
            time.sleep(0.02)
    raise MeasurementError(f"{name} did not listen within {PATIENCE_SECONDS} s")


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
