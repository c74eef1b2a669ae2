"""gRPC-Web, and Connect's streams and GET form, from the official clients and raw requests."""

import base64
import gzip
import json
from pathlib import Path
from urllib.parse import urlencode

import pytest
from rpc_support import GRPC_PROTOS, frame
from support import REPO, output_of

ECHO = "/weft.demo.v1.Echo/"
STREAM = "Content-Type: application/connect+json\r\n"
WEB = "Content-Type: application/grpc-web\r\n"
TEXT = "Content-Type: application/grpc-web-text\r\n"


@pytest.fixture(scope="module")
def run_client(tmp_path_factory):
    descriptors = tmp_path_factory.mktemp("protos") / "all.binpb"
    roots = (f"-I{GRPC_PROTOS}", f"-I{REPO}/server/weftd")
    files = ("grpc/testing/test.proto", "weft/demo/v1/echo.proto")
    output_of("protoc", *roots, "--include_imports", f"-o{descriptors}", *files)
    script = Path(__file__).with_name("web_clients") / "calls.js"
    return lambda server, client: output_of("node", script, server.url(""), descriptors, client)


@pytest.mark.parametrize(
    "client",
    ["connect-web", "connect-node-http1", "connect-node-http2", "grpc-web-binary", "grpc-web-text"],
)
def test_an_official_client_gets_replies_streams_and_errors(interop, run_client, client):
    assert run_client(interop, client) == "passed\n"


def test_connect_web_calls_a_method_without_side_effects_with_get(weftd, run_client):
    assert run_client(weftd, "connect-web-get") == "passed\n"


def frames_of(reply):
    assert reply.status == 200
    assert not reply.trailers
    rest = reply.body
    if "-text" in reply.headers["content-type"]:
        rest = b"".join(base64.b64decode(rest[at : at + 4]) for at in range(0, len(rest), 4))
    frames = []
    while rest:
        end = 5 + int.from_bytes(rest[1:5], "big")
        frames.append((rest[0], rest[5:end]))
        rest = rest[end:]
    return frames


def code_of(reply):
    flag, end = frames_of(reply)[-1]
    if flag == 2:
        return json.loads(end)["error"]["code"]
    assert flag == 0x80
    return int(dict(line.split(b":", 1) for line in end.splitlines())[b"grpc-status"])


BAD_CALLS = {
    "bad JSON": ("Count", STREAM, frame(b"{"), "invalid_argument"),
    "a cut frame": ("Count", STREAM, frame(b"{}")[:-1], "internal"),
    "an unknown flag": ("Count", STREAM, frame(b"{}", 4), "internal"),
    "a huge frame": ("Count", STREAM, b"\0\xff\xff\xff\xff", "resource_exhausted"),
    "a bomb": (
        "Count",
        STREAM + "Connect-Content-Encoding: gzip\r\n",
        frame(gzip.compress(bytes(5 << 20)), 1),
        "resource_exhausted",
    ),
    "no message": ("Repeat", STREAM, b"", "unimplemented"),
    "a bad timeout": ("Count", STREAM + "Connect-Timeout-Ms: x\r\n", b"", "invalid_argument"),
    "no such method": ("Shout", WEB, frame(b""), 12),
    "two messages": ("Say", WEB, frame(b"") * 2, 12),
    "bad protobuf": ("Say", WEB, frame(b"\n\xff"), 13),
    "bad base64": ("Say", TEXT, b"AAAA*AA=", 13),
    "a huge frame in text": ("Say", TEXT, base64.b64encode(b"\0\xff\xff\xff\xff"), 8),
}


@pytest.mark.parametrize("case", BAD_CALLS)
def test_a_bad_call_gets_its_protocols_error_and_the_connection_goes_on(weftd, case):
    method, headers, body, code = BAD_CALLS[case]
    with weftd.connect() as connection:
        assert code_of(connection.ask(ECHO + method, "POST", headers, body)) == code
        assert code_of(connection.ask(ECHO + "Say", "POST", WEB, frame(b""))) == 0


def test_messages_before_bad_base64_are_served(weftd):
    reply = weftd.ask(ECHO + "Chat", "POST", TEXT, base64.b64encode(frame(b"\n\x01a")) + b"*")
    assert (frames_of(reply)[0], code_of(reply)) == ((0, b"\n\x01a"), 13)


def test_text_may_be_padded_in_the_middle(weftd):
    body = base64.b64encode(frame(b"\n\x01a")) * 3
    assert frames_of(weftd.ask(ECHO + "Count", "POST", TEXT, body)) == [
        (0, b"\x08\x03\x10\x03"),
        (0x80, b"grpc-status:0\r\n"),
    ]


@pytest.mark.parametrize(
    ("headers", "body", "code"),
    [
        (STREAM + "Connect-Timeout-Ms: 20\r\n", b"{}", "deadline_exceeded"),
        (
            STREAM + "Connect-Timeout-Ms: 20\r\n",
            b'{"responseParameters":[{}]}',
            "deadline_exceeded",
        ),
        (WEB + "grpc-timeout: 20m\r\n", b"\x12\0", 4),
    ],
)
def test_a_deadline_ends_a_stream(interop, headers, body, code):
    path = "/grpc.testing.TestService/StreamingOutputCall"
    assert code_of(interop.ask(path, "POST", headers + "trouble: wait\r\n", frame(body))) == code


def test_a_middlewares_refusal_is_translated_and_counted(start_interop):
    locked = start_interop({"app.locked": "true"})
    path = "/grpc.testing.TestService/StreamingOutputCall"
    assert code_of(locked.ask(path, "POST", STREAM, frame(b"{}"))) == "unauthenticated"
    assert code_of(locked.ask(path, "POST", WEB, frame(b""))) == 16
    labels = (
        'service="grpc.testing.TestService",method="StreamingOutputCall",code="UNAUTHENTICATED"'
    )
    locked.await_metric(f"weft_rpc_requests_total{{{labels}}}", lambda count: count == 2)


def test_get_takes_a_compressed_message(weftd):
    message = base64.urlsafe_b64encode(gzip.compress(b'{"message":"z"}'))
    query = urlencode({"encoding": "json", "base64": 1, "compression": "gzip", "message": message})
    assert weftd.ask(f"{ECHO}Say?{query}").text == '{"message":"z"}'


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("message={}", 415),
        ("encoding=json", 400),
        ("encoding=json&message={", 400),
        ("encoding=proto&base64=1&message=*", 400),
        ("encoding=json&compression=br&message={}", 501),
        ("encoding=json&message={" + "+" * 100 + "}", 429),
    ],
    ids=range(6),
)
def test_a_bad_get_is_refused(start_weftd, query, status):
    assert start_weftd({"limits.max_message_size": 100}).ask(f"{ECHO}Say?{query}").status == status


def test_a_method_that_may_have_side_effects_refuses_get(interop):
    reply = interop.ask("/grpc.testing.TestService/EmptyCall?encoding=json&message={}")
    assert (reply.status, reply.headers["allow"]) == (405, "POST")
