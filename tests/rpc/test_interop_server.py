"""gRPC's interop cases, with grpcio as the client of Weft's server."""

import gzip
import queue

import grpc
import pytest
from http2 import GRPC, Http2
from rpc_support import TESTING, Code, failure_of, frame, message

REQUEST_SIZES = (27182, 8, 1828, 45904)
REPLY_SIZES = (31415, 9, 2653, 58979)


def large(**fields):
    return message("SimpleRequest", response_size=314159, payload={"body": bytes(271828)}, **fields)


def asking_for(reply_size, size=0, **fields):
    return message(
        "StreamingOutputCallRequest",
        response_parameters=[{"size": reply_size}],
        payload={"body": bytes(size)},
        **fields,
    )


@pytest.fixture
def outbox():
    """Messages for a call's stream, which None ends."""
    messages = queue.Queue()
    yield messages
    messages.put(None)


def frames_of(body):
    while body:
        size = int.from_bytes(body[1:5], "big")
        yield body[0], bytes(body[5 : 5 + size])
        body = body[5 + size :]


def test_empty_unary(stub):
    assert stub.EmptyCall(message("Empty")).ByteSize() == 0


def test_large_unary(stub):
    assert stub.UnaryCall(large()).payload.body == bytes(314159)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_client_compressed_unary(stub, compression):
    request = large(expect_compressed={"value": True})
    assert failure_of(stub.UnaryCall, request).code() == Code.INVALID_ARGUMENT
    assert len(stub.UnaryCall(request, compression=compression).payload.body) == 314159


@pytest.mark.parametrize("wanted", [True, False])
def test_server_compressed_unary(stub, interop, wanted):
    request = large(response_compressed={"value": wanted})
    assert stub.UnaryCall(request).payload.body == bytes(314159)
    # grpcio does not show the flag.
    with Http2(interop.port) as connection:
        for accepted in ("gzip", "identity"):
            head = [*GRPC, ("grpc-accept-encoding", accepted)]
            reply = connection.ask(
                "/grpc.testing.TestService/UnaryCall",
                "POST",
                head,
                frame(request.SerializeToString()),
            )
            assert reply.body[0] == (wanted and accepted == "gzip")


def test_client_streaming(stub):
    requests = (
        message("StreamingInputCallRequest", payload={"body": bytes(size)})
        for size in REQUEST_SIZES
    )
    assert stub.StreamingInputCall(requests).aggregated_payload_size == 74922


def test_client_compressed_streaming(stub):
    requests = [
        message(
            "StreamingInputCallRequest",
            payload={"body": bytes(27182)},
            expect_compressed={"value": True},
        ),
        message("StreamingInputCallRequest", payload={"body": bytes(45904)}),
    ]
    assert failure_of(stub.StreamingInputCall, iter(requests)).code() == Code.INVALID_ARGUMENT
    assert (
        stub.StreamingInputCall(
            iter(requests), compression=grpc.Compression.Gzip
        ).aggregated_payload_size
        == 73086
    )


def test_server_streaming(stub):
    request = message(
        "StreamingOutputCallRequest", response_parameters=[{"size": size} for size in REPLY_SIZES]
    )
    assert (
        tuple(len(reply.payload.body) for reply in stub.StreamingOutputCall(request)) == REPLY_SIZES
    )


def test_server_compressed_streaming(stub, interop):
    wanted = [{"size": 31415, "compressed": {"value": True}}, {"size": 92653}]
    request = message("StreamingOutputCallRequest", response_parameters=wanted)
    assert [len(reply.payload.body) for reply in stub.StreamingOutputCall(request)] == [
        31415,
        92653,
    ]
    with Http2(interop.port) as connection:
        head = [*GRPC, ("grpc-accept-encoding", "gzip")]
        reply = connection.ask(
            "/grpc.testing.TestService/StreamingOutputCall",
            "POST",
            head,
            frame(request.SerializeToString()),
        )
    (first_flag, first), (second_flag, _) = frames_of(reply.body)
    assert (first_flag, second_flag) == (1, 0)
    assert bytes(31415) in gzip.decompress(first)


def test_ping_pong(stub, outbox):
    replies = stub.FullDuplexCall(iter(outbox.get, None))
    for size, reply_size in zip(REQUEST_SIZES, REPLY_SIZES, strict=True):
        outbox.put(asking_for(reply_size, size))
        assert len(next(replies).payload.body) == reply_size
    outbox.put(None)
    assert list(replies) == []


def test_empty_stream(stub):
    assert list(stub.FullDuplexCall(iter(()))) == []


def test_custom_metadata(stub):
    initial = ("x-grpc-test-echo-initial", "test_initial_metadata_value")
    trailing = ("x-grpc-test-echo-trailing-bin", b"\xab\xab\xab")
    _, unary = stub.UnaryCall.with_call(large(), metadata=(initial, trailing))
    duplex = stub.FullDuplexCall(iter([asking_for(314159, 271828)]), metadata=(initial, trailing))
    assert len(list(duplex)) == 1
    failed = failure_of(
        stub.UnaryCall, large(response_status={"code": 5}), metadata=(initial, trailing)
    )
    for call in (unary, duplex, failed):
        assert initial in call.initial_metadata()
        assert trailing in call.trailing_metadata()


@pytest.mark.parametrize(
    "text",
    ["test status message", "\t\ntest with whitespace\r\nand Unicode BMP ☺ and non-BMP 😈\t\n"],
    ids=["status_code_and_message", "special_status_message"],
)
def test_status(stub, text):
    status = {"code": 2, "message": text}
    duplex = stub.FullDuplexCall(iter([asking_for(1, response_status=status)]))
    for error in (
        failure_of(stub.UnaryCall, large(response_status=status)),
        failure_of(list, duplex),
    ):
        assert (error.code(), error.details()) == (Code.UNKNOWN, text)
        details = dict(error.trailing_metadata())["grpc-status-details-bin"]
        assert b"type.googleapis.com/grpc.testing.EchoStatus" in details
        assert details.endswith(TESTING["grpc.testing.EchoStatus"](**status).SerializeToString())


def test_unimplemented_method(stub):
    assert failure_of(stub.UnimplementedCall, message("Empty")).code() == Code.UNIMPLEMENTED


def test_unimplemented_service(stub_for, interop):
    stub = stub_for(interop, "grpc.testing.UnimplementedService")
    assert failure_of(stub.UnimplementedCall, message("Empty")).code() == Code.UNIMPLEMENTED


def test_cancel_after_begin(stub, interop, outbox):
    call = stub.StreamingInputCall.future(iter(outbox.get, None))
    interop.await_metric("weft_http_requests_in_flight", lambda count: count == 1)
    call.cancel()
    labels = 'service="grpc.testing.TestService",method="StreamingInputCall",code="CANCELLED"'
    series = f"weft_rpc_requests_total{{{labels}}}"
    interop.await_metric(series, lambda count: count == 1)


def test_cancel_after_first_response(stub, interop, outbox):
    outbox.put(asking_for(31415, 27182))
    replies = stub.FullDuplexCall(iter(outbox.get, None), metadata=[("trouble", "wait")])
    assert len(next(replies).payload.body) == 31415
    replies.cancel()
    assert failure_of(next, replies).code() == Code.CANCELLED
    interop.await_log("the task was cancelled")


def test_timeout_on_sleeping_server(stub, outbox):
    outbox.put(message("StreamingOutputCallRequest", payload={"body": bytes(27182)}))
    assert (
        failure_of(list, stub.FullDuplexCall(iter(outbox.get, None), timeout=0.001)).code()
        == Code.DEADLINE_EXCEEDED
    )
