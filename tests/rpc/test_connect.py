"""The Connect protocol, from curl, buf and raw requests."""

import base64
import gzip
import json
import subprocess

import pytest
from support import PATIENCE, REPO, curl, output_of, tool

SAY = "/weft.demo.v1.Echo/Say"
JSON = "Content-Type: application/json\r\n"
UNARY = "/grpc.testing.TestService/UnaryCall"


@pytest.mark.parametrize("version", ["--http1.1", "--http2-prior-knowledge"])
def test_plain_curl_can_call(weftd, version):
    assert (
        curl(version, "--json", '{"message":"hé","unknown":[1]}', weftd.url(SAY))
        == '{"message":"hé"}'
    )


@pytest.mark.parametrize(
    "flags", [(), ("--http2-prior-knowledge",), ("--http2-prior-knowledge", "--protocol", "grpc")]
)
def test_buf_curl_gets_replies_and_errors(start_weftd, flags):
    weftd = start_weftd({"limits.max_message_size": 100})
    buf = [tool("buf"), "curl", "--schema", REPO / "server/weftd", *flags, weftd.url(SAY), "-d"]
    assert json.loads(output_of(*buf, '{"message":"hi"}')) == {"message": "hi"}
    refused = subprocess.run(
        [*buf, json.dumps({"message": "x" * 200})],
        capture_output=True,
        timeout=PATIENCE,
        check=False,
    )
    assert json.loads(refused.stderr)["code"] == "resource_exhausted"


def test_binary_gzip_and_a_byte_order_mark_work(weftd):
    binary = weftd.ask(SAY, "POST", "Content-Type: application/proto\r\n", b"\n\x02hi")
    assert (binary.headers["content-type"], binary.body) == ("application/proto", b"\n\x02hi")
    assert (
        weftd.ask(
            SAY, "POST", JSON + "Content-Encoding: gzip\r\n", gzip.compress(b'{"message":"z"}')
        ).text
        == '{"message":"z"}'
    )
    assert (
        weftd.ask(
            SAY, "POST", "Content-Type: Application/JSON; charset=utf-8\r\n", b"\xef\xbb\xbf{}"
        ).text
        == "{}"
    )


@pytest.mark.parametrize(
    ("path", "headers", "body", "status", "code"),
    [
        (SAY, JSON, b"{", 400, "invalid_argument"),
        (SAY, JSON, b'{"message":7}', 400, "invalid_argument"),
        (SAY, JSON, b'{"x":' + b"[" * 100_000, 400, "invalid_argument"),
        (SAY, "Content-Type: application/proto\r\n", b"\n\xff", 400, "invalid_argument"),
        (SAY, JSON + "Content-Encoding: gzip\r\n", b"not gzip", 400, "invalid_argument"),
        (SAY, JSON + "Content-Encoding: br\r\n", b"{}", 501, "unimplemented"),
        (
            SAY,
            JSON + "Content-Encoding: gzip\r\n",
            gzip.compress(bytes(5 << 20)),
            429,
            "resource_exhausted",
        ),
        (SAY, JSON + "Connect-Timeout-Ms: -1\r\n", b"{}", 400, "invalid_argument"),
        ("/weft.demo.v1.Echo/Shout", JSON, b"{}", 501, "unimplemented"),
        ("/weft.demo.v1.Echo/Chat", JSON, b"{}", 501, "unimplemented"),
    ],
    ids=range(10),
)
def test_errors_are_json_and_the_connection_goes_on(weftd, path, headers, body, status, code):
    with weftd.connect() as connection:
        reply = connection.ask(path, "POST", headers, body)
        assert (reply.status, json.loads(reply.body)["code"]) == (status, code)
        assert connection.ask(SAY, "POST", JSON, b"{}").status == 200


def test_another_type_or_method_is_refused(weftd):
    assert weftd.ask(SAY, "POST", "Content-Type: text/plain\r\n", b"{}").status == 415
    assert weftd.ask(SAY, "PUT").status == 405


def test_deadlines_details_trailers_and_hidden_text(interop):
    empty = "/grpc.testing.TestService/EmptyCall"
    late = interop.ask(empty, "POST", JSON + "trouble: wait\r\nConnect-Timeout-Ms: 10\r\n", b"{}")
    assert (late.status, json.loads(late.body)["code"]) == (504, "deadline_exceeded")
    thrown = interop.ask(empty, "POST", JSON + "trouble: throw\r\n", b"{}")
    assert (thrown.status, json.loads(thrown.body)["code"]) == (500, "internal")
    assert "secret" not in thrown.text

    failed = interop.ask(
        UNARY,
        "POST",
        JSON + "x-grpc-test-echo-trailing-bin: q6s=\r\n",
        b'{"responseStatus":{"code":14,"message":"a"}}',
    )
    assert (failed.status, failed.headers["trailer-x-grpc-test-echo-trailing-bin"]) == (503, "q6s")
    detail = {
        "type": "grpc.testing.EchoStatus",
        "value": base64.b64encode(b"\x08\x0e\x12\x01a").decode().rstrip("="),
    }
    assert json.loads(failed.body) == {"code": "unavailable", "message": "a", "details": [detail]}
