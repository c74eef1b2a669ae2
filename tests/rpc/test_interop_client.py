"""gRPC's interop cases, with grpcio as the server of Weft's client."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from certificates import Authority
from google.protobuf import any_pb2
from http2 import raw_frame
from rpc_support import TESTING, Code, message
from support import request as http_request

CASES = [
    "empty_unary",
    "large_unary",
    "client_compressed_unary",
    "server_compressed_unary",
    "client_streaming",
    "client_compressed_streaming",
    "server_streaming",
    "server_compressed_streaming",
    "ping_pong",
    "empty_stream",
    "custom_metadata",
    "status_code_and_message",
    "special_status_message",
    "unimplemented_method",
    "unimplemented_service",
    "cancel_after_begin",
    "cancel_after_first_response",
    "timeout_on_sleeping_server",
    "servers_own_deadline",
    "reply_too_large",
    "many_at_once",
]


def echo_metadata(context):
    given = context.invocation_metadata()
    if initial := [pair for pair in given if pair[0] == "x-grpc-test-echo-initial"]:
        context.send_initial_metadata(initial)
    context.set_trailing_metadata(
        [pair for pair in given if pair[0] == "x-grpc-test-echo-trailing-bin"]
    )


def echo_status(request, context):
    status = request.response_status
    if status.code:
        packed = any_pb2.Any()
        packed.Pack(status)
        detail = packed.SerializeToString()
        context.set_trailing_metadata(
            [("grpc-status-details-bin", bytes([3 << 3 | 2, len(detail)]) + detail)]
        )
        context.abort(next(code for code in Code if code.value[0] == status.code), status.message)


class Service:
    def __init__(self):
        self.seen = []

    def EmptyCall(self, request, context):
        self.seen.append((dict(context.invocation_metadata()), context.time_remaining()))
        return request

    def UnaryCall(self, request, context):
        if request.response_compressed.value:
            context.set_compression(grpc.Compression.Gzip)
        echo_metadata(context)
        echo_status(request, context)
        return message("SimpleResponse", payload={"body": bytes(request.response_size)})

    def StreamingInputCall(self, requests, _):
        return message(
            "StreamingInputCallResponse",
            aggregated_payload_size=sum(len(request.payload.body) for request in requests),
        )

    def StreamingOutputCall(self, request, context):
        echo_status(request, context)
        if any(wanted.compressed.value for wanted in request.response_parameters):
            context.set_compression(grpc.Compression.Gzip)
        for wanted in request.response_parameters:
            if not wanted.compressed.value:
                context.disable_next_message_compression()
            yield message("StreamingOutputCallResponse", payload={"body": bytes(wanted.size)})

    def FullDuplexCall(self, requests, context):
        echo_metadata(context)
        for request in requests:
            yield from self.StreamingOutputCall(request, context)


@pytest.fixture(scope="module")
def grpcio(tmp_path_factory):
    """A server, and the query that leads Weft's client to each of its two ports."""
    authority = Authority(tmp_path_factory.mktemp("tls"))
    certificate, key = authority.issue("server")
    service = Service()
    server = grpc.server(
        ThreadPoolExecutor(8), [TESTING.handler("grpc.testing.TestService", service)]
    )
    plain = server.add_insecure_port("127.0.0.1:0")
    secure = server.add_secure_port(
        "127.0.0.1:0", grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    )
    server.start()
    yield (
        service,
        {
            "cleartext": f"to=127.0.0.1:{plain}",
            "tls": f"to=https://127.0.0.1:{secure}&ca={authority.certificate}",
        },
    )
    server.stop(0)


@pytest.mark.parametrize("transport", ["cleartext", "tls"])
@pytest.mark.parametrize("case", CASES)
def test_against_grpcio(case, transport, interop, grpcio):
    assert interop.ask(f"/case/{case}?{grpcio[1][transport]}").text == "passed"


@pytest.mark.parametrize("case", CASES)
def test_against_weft(case, interop):
    assert interop.ask(f"/case/{case}?to=127.0.0.1:{interop.port}").text == "passed"


def test_the_deadline_cancels_the_task_though_the_servers_clock_is_first(interop, grpcio):
    """grpcio rounds to a millisecond, and so is early for about a quarter of these calls."""
    target = f"/case/timeout_on_sleeping_server?{grpcio[1]['cleartext']}"
    assert {interop.ask(target).text for _ in range(50)} == {"passed"}


@pytest.mark.parametrize("head", [False, True])
def test_a_reset_at_the_deadline_cancels_the_task(interop, upstream, head):
    with interop.connect() as connection:
        connection.send(http_request(f"/case/broken_at_the_deadline?to={upstream.endpoint}"))
        caller = upstream.accept()
        caller.skip_to_http2_head()
        grpc_head = raw_frame(1, 4, 1, b"\x88\x0f\x10\x10application/grpc") if head else b""
        caller.send(raw_frame(4) + grpc_head + raw_frame(3, 0, 1, (8).to_bytes(4, "big")))
        assert connection.reply().text == "passed"


def test_a_call_passes_on_its_trace_and_its_deadline(interop, grpcio):
    service, queries = grpcio
    parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
    interop.ask(f"/case/empty_unary?{queries['cleartext']}", headers=f"traceparent: {parent}\r\n")
    metadata, seconds_left = service.seen[-1]
    assert metadata["traceparent"] == parent
    assert 3000 < seconds_left < 3700
