"""One run of h2load against one server, with what it cost that server."""

import re
import tempfile
from collections import Counter

from . import usage
from .client import HOST, PLAINTEXT
from .machine import MeasurementError, output_on
from .servers import Server
from .wrk import Load, Sample

GRPC_HEADERS = ("-H", "content-type: application/grpc", "-H", "te: trailers")
GREETING = b"Hello, World!"
SAY_HELLO = b"\0\0\0\0\x0f\n\x0d" + GREETING


def count_in(report: str, pattern: str) -> int:
    found = re.search(pattern, report)
    if not found:
        raise MeasurementError(f"h2load did not print {pattern}:\n{report}")
    return int(found[1])


def measure(server: Server, load: Load, core: int) -> Sample:
    """`load.pipeline_depth` is the streams on each connection."""
    with tempfile.NamedTemporaryFile(buffering=0) as body:
        body.write(SAY_HELLO)
        is_grpc = load.path != PLAINTEXT
        command = [
            *("h2load", f"-c{load.connections}", f"-m{load.pipeline_depth}", f"-D{load.seconds}"),
            *((*GRPC_HEADERS, "-d", body.name) if is_grpc else ()),
            f"http://{HOST}:{server.port}{load.path}",
        ]
        cpu_before = usage.cpu_nanoseconds(server.pid)
        report = output_on(core, command, timeout=load.seconds + 60)
        cpu_nanoseconds = usage.cpu_nanoseconds(server.pid) - cpu_before

    requests = count_in(report, r"(\d+) succeeded")
    if requests == 0:
        raise MeasurementError(f"{server.name} answered no request:\n{report}")
    # A failed gRPC call is a 200 too, but one without a message.
    whole = count_in(report, r"\((\d+)\) data") // len(SAY_HELLO if is_grpc else GREETING)
    return Sample(
        requests_per_second=requests / load.seconds,
        cpu_us_per_request=cpu_nanoseconds / requests / 1e3,
        p50_ms=0,
        p99_ms=0,
        resident_bytes=usage.resident_bytes(server.pid),
        errors=+Counter(failed=count_in(report, r"(\d+) failed"), empty=requests - whole),
    )
