"""examples/gateway/grpc-and-websockets.yaml in front of grpcio and Node's ws."""

import asyncio
import ssl
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import websockets
from rpc_support import TESTING, Code, channel_to
from support import PATIENCE, curl, eventually


class Catalog:
    """A grpcio server that answers with its name. Its messages are plain bytes."""

    def __init__(self, stack, name, status="SERVING", unavailable_for=None):
        self.name = name.encode()
        self.unavailable_for = unavailable_for
        self.seen = []
        health = TESTING["grpc.health.v1.HealthCheckResponse"](status=status).SerializeToString()
        unary = grpc.unary_unary_rpc_method_handler
        services = {
            "grpc.health.v1.Health": {"Check": unary(lambda *_: health)},
            "shop.Admin": {"Reindex": unary(self.answer)},
            "shop.Catalog": {
                "Get": unary(self.answer),
                "Follow": grpc.stream_stream_rpc_method_handler(lambda items, _: items),
            },
        }
        server = grpc.server(
            ThreadPoolExecutor(4),
            [grpc.method_handlers_generic_handler(*service) for service in services.items()],
        )
        self.endpoint = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        stack.callback(lambda: server.stop(None).wait())

    def answer(self, item, context):
        self.seen.append(item)
        if item == self.unavailable_for and self.seen.count(item) == 1:
            context.abort(Code.UNAVAILABLE, "try again")
        return self.name


@pytest.fixture
def start_gateway(start_example, authority, cleanup, refusing_port):
    def start_before(*catalogs, chat=f"127.0.0.1:{refusing_port}"):
        *stable, canary = (catalog.endpoint for catalog in catalogs)
        gateway = start_example(
            "grpc-and-websockets.yaml",
            {
                **authority.settings(),
                "upstreams.catalog.endpoints": f"[{', '.join(stable)}]",
                "upstreams.catalog-next.endpoints": f"[{canary}]",
                "upstreams.chat.endpoints": f"[{chat}]",
            },
        )
        return gateway, cleanup.enter_context(channel_to(gateway.port, authority.certificate))

    return start_before


@pytest.fixture
def catalogs(cleanup):
    return [Catalog(cleanup, name) for name in ("stable", "stable", "next")]


def call(channel, item=b"tea", method="/shop.Catalog/Get"):
    return channel.unary_unary(method)(item, timeout=PATIENCE)


def test_the_canary_gets_one_call_in_ten(start_gateway, catalogs):
    gateway, channel = start_gateway(*catalogs)
    # Each processor starts its sequence at random, and then stays within four calls of the share.
    procs = int(gateway.metrics()["weft_scheduler_procs"])
    answers = [call(channel) for _ in range(100 * procs)]
    assert 6 * procs <= answers.count(b"next") <= 14 * procs


def test_a_server_that_is_not_serving_gets_no_calls(start_gateway, catalogs, cleanup):
    healthy, _, canary = catalogs
    draining = Catalog(cleanup, "draining", "NOT_SERVING")
    gateway, channel = start_gateway(healthy, draining, canary)

    def available(catalog):
        labels = f'upstream="catalog",address="{catalog.endpoint}"'
        return gateway.metrics().get(f"weft_upstream_available{{{labels}}}")

    eventually(lambda: (available(healthy), available(draining)) == (1, 0))
    assert {call(channel) for _ in range(20)} <= {b"stable", b"next"}


def test_a_call_that_finds_a_server_unavailable_is_repeated(start_gateway, catalogs):
    attempts = []
    for catalog in catalogs:
        catalog.seen, catalog.unavailable_for = attempts, b"rare"
    _, channel = start_gateway(*catalogs)
    assert call(channel, b"rare") in (b"stable", b"next")
    assert attempts == [b"rare", b"rare"]


def test_a_stream_passes_both_ways(start_gateway, catalogs):
    _, channel = start_gateway(*catalogs)
    items = [b"tea", bytes(300_000), b"cake"]
    follow = channel.stream_stream("/shop.Catalog/Follow")
    assert list(follow(iter(items), timeout=PATIENCE)) == items


def test_only_allowed_addresses_reach_the_admin_service(start_gateway, catalogs, authority):
    gateway, channel = start_gateway(*catalogs)
    assert call(channel, b"inside", "/shop.Admin/Reindex") == b"stable"
    # grpcio cannot choose the address that it calls from.
    head = curl(
        *("--http2", "--include", "--interface", "127.0.0.2", "--cacert", authority.certificate),
        *("--header", "Content-Type: application/grpc", "--data", ""),
        f"https://127.0.0.1:{gateway.port}/shop.Admin/Reindex",
    )
    assert f"grpc-status: {Code.PERMISSION_DENIED.value[0]}" in head.splitlines()
    assert [item for catalog in catalogs for item in catalog.seen] == [b"inside"]


def test_a_websocket_reaches_node(start_gateway, catalogs, start_node, authority, monkeypatch):
    gateway, _ = start_gateway(*catalogs, chat=start_node())
    monkeypatch.setenv("no_proxy", "*")

    async def chat():
        url = f"wss://127.0.0.1:{gateway.port}/chat/rooms/1"
        context = ssl.create_default_context(cafile=authority.certificate)
        async with websockets.connect(url, ssl=context, open_timeout=None) as socket:
            assert await socket.recv() == "joined /rooms/1"
            for message in ("hello", bytes(300_000)):
                await socket.send(message)
                assert await socket.recv() == message
            await (await socket.ping())
            await socket.send("leave")
            await socket.wait_closed()
            assert (socket.close_code, socket.close_reason) == (4000, "goodbye")

    asyncio.run(asyncio.wait_for(chat(), PATIENCE))
