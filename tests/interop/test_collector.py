"""A real OpenTelemetry Collector. scripts/interop builds it."""

import contextlib
import json
import socket
import subprocess

from otlp import TRACED_APP
from support import BUILD, eventually, reserve_port


def start_collector(stack, folder, onward):
    """It passes on what it has understood as JSON. Returns its URL."""
    address = ("127.0.0.1", reserve_port(stack))
    endpoint = ":".join(map(str, address))
    settings = {
        "receivers": {"otlp": {"protocols": {"http": {"endpoint": endpoint}}}},
        "exporters": {"otlp_http": {"endpoint": onward, "encoding": "json", "compression": "none"}},
        "service": {"pipelines": {"traces": {"receivers": ["otlp"], "exporters": ["otlp_http"]}}},
    }
    (folder / "collector.yaml").write_text(json.dumps(settings))
    command = [BUILD / "otelcol", f"--config=file:{folder}/collector.yaml"]
    process = stack.enter_context(subprocess.Popen(command))
    stack.callback(process.kill)

    def listens():
        assert process.poll() is None
        with contextlib.suppress(OSError), socket.create_connection(address):
            return True
        return False

    eventually(listens)
    return f"http://{endpoint}"


def test_it_receives_one_trace_across_two_services(start, start_weftd, cleanup, upstream, tmp_path):
    upstream.always(lambda caller: caller.answer(b""))
    url = start_collector(cleanup, tmp_path, f"http://{upstream.endpoint}")
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_BSP_SCHEDULE_DELAY": "10"}
    stock = start_weftd(env={**env, "OTEL_SERVICE_NAME": "stock"})
    orders = start(
        TRACED_APP,
        {"app.next": f"127.0.0.1:{stock.port}"},
        env={**env, "OTEL_SERVICE_NAME": "orders"},
    )
    assert orders.ask("/orders/7").status == 200

    def received():
        return {
            span["name"]: {**span, "service": pair["value"]["stringValue"]}
            for seen in list(upstream.seen)
            for group in json.loads(seen.body)["resourceSpans"]
            for pair in group["resource"]["attributes"]
            if pair["key"] == "service.name"
            for scope in group["scopeSpans"]
            for span in scope["spans"]
        }

    names = ["GET /orders/{id}", "price basket", "ask stock", "GET", "GET /plaintext"]
    eventually(lambda: received().keys() >= set(names))
    chain = [received()[name] for name in names]
    assert len({span["traceId"] for span in chain}) == 1
    assert [span["parentSpanId"] for span in chain[1:]] == [span["spanId"] for span in chain[:-1]]
    assert [span["service"] for span in chain] == ["orders"] * 4 + ["stock"]
