"""A collector that reads exports with OpenTelemetry's own protobuf definitions."""

import functools
import subprocess
from types import SimpleNamespace

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from support import BUILD, REPO, eventually
from upstream import Upstream

TRACED_APP = BUILD / "tests/e2e/traced_app"
INTERNAL, SERVER, CLIENT = 1, 2, 3
ERROR = 2

# That package needs a newer protobuf than Debian's, so its own Python hands over the definitions.
PRINT_DEFINITIONS = """
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2
def show(file):
    for each in file.dependencies:
        show(each)
    print(file.serialized_pb.hex())
show(trace_service_pb2.DESCRIPTOR)
"""


@functools.cache
def export_request():
    python = REPO / ".tools/otlp/bin/python"
    if not python.exists():
        pytest.skip("opentelemetry-proto is missing; with micromamba, run scripts/install otlp")
    pool = descriptor_pool.DescriptorPool()
    lines = subprocess.check_output([python, "-I", "-c", PRINT_DEFINITIONS], text=True).split()
    for line in dict.fromkeys(lines):
        pool.Add(descriptor_pb2.FileDescriptorProto.FromString(bytes.fromhex(line)))
    name = "opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest"
    return message_factory.MessageFactory(pool).GetPrototype(pool.FindMessageTypeByName(name))


def as_dict(pairs):
    found = {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in pairs}
    assert len(found) == len(pairs), "a key is repeated"
    return found


class Collector(Upstream):
    def __init__(self, stack):
        super().__init__(stack)
        self.message = export_request()
        self.url = f"http://{self.endpoint}"
        self.settings = {"tracing.endpoint": self.url, "tracing.interval": "5ms"}
        self.always(lambda caller: caller.answer(b""))

    def spans(self):
        return [
            SimpleNamespace(
                raw=span,
                name=span.name,
                trace=span.trace_id.hex(),
                id=span.span_id.hex(),
                parent=span.parent_span_id.hex(),
                failed=span.status.code == ERROR,
                attributes=as_dict(span.attributes),
                resource=as_dict(group.resource.attributes),
            )
            for seen in list(self.seen)
            for group in self.message.FromString(seen.body).resource_spans
            for scope in group.scope_spans
            for span in scope.spans
        ]

    def await_span(self, name):
        return eventually(lambda: [span for span in self.spans() if span.name == name])[0]
