"""HTTP/2 and gRPC, under h2load."""

import signal
import subprocess
import tempfile
import time

from .. import h2load, usage
from ..client import HOST
from ..machine import pinned
from ..options import Options
from ..report import Goal, Section, mebibytes
from ..servers import Name, Setup, running
from ..wrk import Load
from .under_load import compare

ECHO = "/weft.demo.v1.Echo"
MESSAGE_SIZE = 1 << 20


def _against(peer: Name, title: str, load: Load, options: Options) -> Section:
    result = compare([peer], load, options, Setup(protocol="http2"), h2load.measure)
    return result.section(title, result.cpu_goal(title, 0.3))


def plaintext(options: Options) -> Section:
    return _against(Name.NGINX, "HTTP/2 `/plaintext`", Load(8, pipeline_depth=16), options)


def grpc(options: Options) -> Section:
    return _against(
        Name.GRPCPP, "gRPC `Echo/Say`", Load(8, f"{ECHO}/Say", pipeline_depth=16), options
    )


def slow_stream(options: Options) -> Section:
    size = 1024 * MESSAGE_SIZE
    # Each frame is a prefix, a string's tag and length, and then a hole in the file.
    text = MESSAGE_SIZE - 9
    start = (
        b"\0"
        + (text + 4).to_bytes(4)
        + bytes([10, text & 127 | 128, text >> 7 & 127 | 128, text >> 14])
    )
    with (
        running([Name.WEFTD], options) as [server],
        tempfile.NamedTemporaryFile(buffering=0) as body,
    ):
        for offset in range(0, size, MESSAGE_SIZE):
            body.seek(offset)
            body.write(start)
        body.truncate(size)
        before = most = usage.resident_bytes(server.pid)
        command = [
            "h2load",
            "-n1",
            *h2load.GRPC_HEADERS,
            "-d",
            body.name,
            f"http://{HOST}:{server.port}{ECHO}/Chat",
        ]
        with subprocess.Popen(
            pinned(options.cores.client, command), stdout=subprocess.PIPE, text=True
        ) as peer:
            while peer.poll() is None:
                for step in (signal.SIGSTOP, signal.SIGCONT):
                    peer.send_signal(step)
                    time.sleep(0.05)
                    most = max(most, usage.resident_bytes(server.pid))
            echoed = h2load.count_in(peer.communicate()[0], r"\((\d+)\) data")
    return Section(
        "A 1 GiB stream each way to a slow peer",
        "`Echo/Chat` with messages of 1 MiB. The peer is frozen for 50 ms in every 100.",
        [
            {
                "echoed": mebibytes(echoed),
                "memory before": mebibytes(before),
                "most": mebibytes(most),
            }
        ],
        [
            Goal(
                "memory grows by less than 16 MiB",
                mebibytes(most - before),
                most - before < 16 << 20,
            )
        ],
        weftd_had_errors=echoed != size,
    )
