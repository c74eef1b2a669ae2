"""What depends on the version of protobuf. It needs only weftd, for scripts/test-protobuf7."""

import json

import grpc
import pytest
from support import PATIENCE

SAY = "/weft.demo.v1.Echo/Say"


def call(server, path, message):
    address = f"127.0.0.1:{server.port}"
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        return channel.unary_unary(path)(message, timeout=PATIENCE)


def test_a_grpc_call_and_the_health_service_are_answered(weftd):
    assert call(weftd, SAY, b"\x0a\x02hi") == b"\x0a\x02hi"
    assert call(weftd, "/grpc.health.v1.Health/Check", b"") == b"\x08\x01"


def test_a_connect_call_is_answered(weftd):
    reply = weftd.ask(SAY, "POST", "Content-Type: application/json\r\n", b'{"message":"hi"}')
    assert json.loads(reply.body) == {"message": "hi"}


def test_protobufs_own_messages_go_to_the_log(start_weftd):
    server = start_weftd({"log.level": "debug"})
    with pytest.raises(grpc.RpcError):
        call(server, SAY, b"\x0a\x01\xff")
    server.await_log("debug protobuf: .*UTF-8")
    assert server.log.count("invalid UTF-8") == 1
