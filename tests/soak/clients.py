"""The soak's clients. Each call makes some requests, and checks each reply against its own."""

import json
import time
from dataclasses import dataclass

from http2 import Http2
from rpc_support import DEMO, Code, channel_to, failure_of
from support import Connection, request

SayRequest = DEMO["weft.demo.v1.SayRequest"]


@dataclass(frozen=True)
class Site:
    """`edge` speaks TLS, and proxies to `origin`: /echo on HTTP/1.1, and the rest on HTTP/2."""

    origin: int
    edge: int
    ca: object
    file: bytes

    def connect(self, random, **options):
        if random.random() < 0.5:
            return Connection(self.origin, **options)
        return Connection(self.edge, **options).start_tls(self.ca)


def some_bytes(random):
    return random.randbytes(1 + int(2 ** random.uniform(0, 18)))


def echoes(site, random):
    with site.connect(random) as connection:
        for _ in range(20):
            body = some_bytes(random)
            assert connection.ask("/echo", "POST", body=body).body == body
    return 20


def pipelined(site, random):
    counts = [random.randrange(100) for _ in range(16)]
    with site.connect(random) as connection:
        connection.send(b"".join(request(f"/work/fanout?n={count}") for count in counts))
        assert [int(connection.reply().body) for _ in counts] == [
            count * (count + 1) // 2 for count in counts
        ]
    return 16


def stalls(site, random):
    with site.connect(random) as connection:
        for kind in ("stall", "block", "spin", "sleep"):
            assert connection.ask(f"/work/{kind}?ms={random.randrange(25)}").text == "done\n"
    return 4


def streams(site, random):
    with Http2(site.origin) as connection:
        doomed = connection.open("/stream?n=1000000&ms=1")
        sent = {
            connection.open("/echo", "POST", body=body): body
            for body in (some_bytes(random) for _ in range(12))
        }
        connection.reset(doomed)
        assert all(connection.result(stream).body == body for stream, body in sent.items())
    return 12


def calls(site, random):
    with (
        channel_to(site.origin)
        if random.random() < 0.5
        else channel_to(site.edge, site.ca) as channel
    ):
        echo = DEMO.stub("weft.demo.v1.Echo", channel)
        texts = [some_bytes(random).hex() for _ in range(8)]
        pending = [echo.Say.future(SayRequest(message=text)) for text in texts]
        assert [
            reply.message for reply in echo.Chat(SayRequest(message=text) for text in texts)
        ] == texts
        assert [call.result().message for call in pending] == texts
        endless = echo.Repeat(DEMO["weft.demo.v1.RepeatRequest"](message=texts[0], count=2**31))
        assert next(endless).message == texts[0]
        endless.cancel()
        assert failure_of(list, endless).code() == Code.CANCELLED
    return 10


def connect_calls(site, random):
    with site.connect(random) as connection:
        for _ in range(10):
            message = {"message": some_bytes(random).hex()}
            reply = connection.ask(
                "/weft.demo.v1.Echo/Say",
                "POST",
                "Content-Type: application/json\r\n",
                json.dumps(message).encode(),
            )
            assert json.loads(reply.body) == message
    return 10


def slow_readers(site, random):
    start = random.randrange(len(site.file))
    with site.connect(random, receive_buffer=65536) as connection:
        assert (
            connection.send(request("/files/blob", headers=f"Range: bytes={start}-\r\n"))
            .head()
            .status
            == 206
        )
        for offset in range(start, len(site.file), 1 << 18):
            expected = site.file[offset : offset + (1 << 18)]
            assert connection.input.read(len(expected)) == expected
            time.sleep(0.02)
    return 1


def resets(site, random):
    whole = random.choice(
        [
            request("/echo", "POST", body=some_bytes(random)),
            request("/stream?n=1000000"),
            request("/files/blob"),
        ]
    )
    connection = site.connect(random).send(
        whole[: random.choice([len(whole), random.randrange(len(whole))])]
    )
    time.sleep(random.uniform(0, 0.01))
    connection.reset() if random.random() < 0.7 else connection.close()
    return 0


ALL = (echoes, pipelined, stalls, streams, calls, connect_calls, slow_readers, resets)
