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
from typing import Literal

from . import client, programs
from .client import HOST
from .machine import PLAIN_ENVIRONMENT, Command, MeasurementError, pinned
from .options import Options

PATIENCE_SECONDS = 10


class Name(StrEnum):
    WEFTD = "weftd"
    APP = "app"
    NGINX = "nginx"
    NET_HTTP = "net/http"
    FASTHTTP = "fasthttp"
    FLOOR = "floor"
    GRPCPP = "grpc++"


HTTP1_SERVERS = (Name.WEFTD, Name.NGINX, Name.NET_HTTP, Name.FASTHTTP, Name.FLOOR)
FILE_SIZES = {"small": 4 << 10, "large": 1 << 20}


@dataclass(frozen=True)
class Setup:
    settings: Sequence[str] = ()  # for weftd and the app
    protocol: Literal["http1", "http2", "https"] = "http1"
    cores: str | None = None  # the server core, unless given
    serves_files: bool = False
    upstream_port: int | None = None


@dataclass(frozen=True)
class Server:
    name: Name
    pid: int
    port: int
    admin_port: int  # weftd's


@contextmanager
def running(
    names: Sequence[Name], options: Options, setup: Setup | None = None
) -> Iterator[list[Server]]:
    """Fresh servers that listen. On plain HTTP/1.1, each has given one correct reply."""
    with ExitStack() as stack:
        yield [stack.enter_context(_running(name, options, setup or Setup())) for name in names]


def _fill_folder(folder: Path, setup: Setup) -> None:
    folder.chmod(0o755)  # nginx's worker drops root.
    (folder / "files").mkdir()
    for name, size in FILE_SIZES.items() if setup.serves_files else ():
        (folder / "files" / name).write_bytes(os.urandom(size))
    if setup.protocol == "https":
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a"
        subprocess.run(
            [*request.split(), "-out", "cert.pem", "-keyout", "key.pem"],
            cwd=folder,
            check=True,
            capture_output=True,
        )


def _weftd_settings(folder: Path, setup: Setup) -> Iterator[str]:
    if setup.protocol == "https":
        yield from (f"tls.certificate={folder}/cert.pem", f"tls.key={folder}/key.pem")
    if setup.serves_files:
        yield from ("routes.0.path=/files/", f"routes.0.files={folder}/files")
    elif setup.upstream_port:
        yield f"upstreams.up.endpoints=['{HOST}:{setup.upstream_port}']"
        yield from ("routes.0.path=/proxied", "routes.0.proxy=up")
    yield from setup.settings


def _command(
    name: Name, ports: tuple[int, int], folder: Path, options: Options, setup: Setup
) -> Command:
    port, admin_port = ports
    addresses = (f"listen={HOST}:{port}", f"admin.listen={HOST}:{admin_port}")
    weft_flags = [f"--set={each}" for each in (*addresses, *_weftd_settings(folder, setup))]
    match name:
        case Name.WEFTD:
            weftd = options.weftd or programs.cmake_target("weftd", programs.BUILD)
            return [weftd, "--set=demo=true", *weft_flags]
        case Name.APP:
            return [programs.cmake_target("user_app"), *weft_flags]
        case Name.NGINX:
            template = Template((programs.LOADTEST / "peers/nginx.conf").read_text())
            keys = "ssl_certificate cert.pem; ssl_certificate_key key.pem;"
            text = template.substitute(
                port=port,
                protocol={"http1": "", "http2": "http2", "https": "ssl"}[setup.protocol],
                keys=keys if setup.protocol == "https" else "",
                upstream_port=setup.upstream_port or port,
            )
            (folder / "nginx.conf").write_text(text)
            return ["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
        case Name.GRPCPP:
            return [programs.cmake_target("grpc_server"), f"{HOST}:{port}"]
        case Name.NET_HTTP:
            return [programs.go_program("peers/nethttp", "build"), f"{HOST}:{port}"]
        case Name.FASTHTTP:
            return [programs.go_program("peers/fasthttp", "build"), f"{HOST}:{port}"]
        case Name.FLOOR:
            return [programs.cmake_target("floor_server"), str(port)]


@contextmanager
def _running(name: Name, options: Options, setup: Setup) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="weft-loadtest-") as folder:
        ports = port, admin_port = _free_ports()
        _fill_folder(Path(folder), setup)
        command = pinned(
            setup.cores or options.cores.server, _command(name, ports, Path(folder), options, setup)
        )
        log = Path(folder, "log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, env=PLAIN_ENVIRONMENT, stdout=output, stderr=output, process_group=0
            )
        try:
            _await_first_reply(name, process, port, setup)
            yield Server(name, process.pid, port, admin_port)
        finally:
            if process.poll():
                raise MeasurementError(
                    f"{name} exited with {process.returncode}:\n{log.read_text(errors='replace')}"
                )
            _stop(process)


def _free_ports() -> tuple[int, int]:
    with socket.create_server((HOST, 0)) as first, socket.create_server((HOST, 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def _await_first_reply(
    name: Name, process: subprocess.Popen[bytes], port: int, setup: Setup
) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with closing(client.connect(port)) as connection:
                return client.fetch_plaintext(connection) if setup.protocol == "http1" else None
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
