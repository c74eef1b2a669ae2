"""python3-h2 on a socket, with every frame in the test's hands."""

import socket
from collections import defaultdict
from dataclasses import dataclass, field

import h2.config
import h2.connection
from h2 import events
from support import PATIENCE

GRPC = [("content-type", "application/grpc"), ("te", "trailers")]


@dataclass
class Stream:
    headers: dict = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray)
    trailers: dict = field(default_factory=dict)
    ended: bool = False
    reset: int | None = None

    @property
    def status(self):
        return int(self.headers[":status"])

    @property
    def grpc_status(self):
        return int((self.trailers or self.headers)["grpc-status"])


class Http2:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.h2 = h2.connection.H2Connection(
            h2.config.H2Configuration(
                header_encoding="utf-8",
                validate_outbound_headers=False,
                normalize_outbound_headers=False,
            )
        )
        # python3-h2 takes any GOAWAY for the end, though open streams may go on after it.
        step = self.h2.state_machine.process_input
        goaway = h2.connection.ConnectionInputs.RECV_GOAWAY
        self.h2.state_machine.process_input = lambda event: [] if event == goaway else step(event)
        self.streams = defaultdict(Stream)
        self.gives_credit = True
        self.pongs = 0
        self.goaway = None
        self.closed = False
        self.h2.initiate_connection()
        self.sync()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def flush(self):
        self.socket.sendall(self.h2.data_to_send())

    def open(self, path, method="GET", headers=(), body=None, end=True):
        number = self.h2.get_next_available_stream_id()
        head = [(":method", method), (":scheme", "http"), (":authority", "test"), (":path", path)]
        self.h2.send_headers(number, [*head, *headers], end_stream=end and body is None)
        if body is not None:
            self.send(number, body, end)
        self.flush()
        return number

    def send(self, number, body, end=False):
        stream = self.streams[number]
        rest = memoryview(body)
        while rest:
            self.until(
                lambda: stream.reset is not None or self.h2.local_flow_control_window(number)
            )
            if stream.reset is not None:
                return
            size = min(self.h2.local_flow_control_window(number), 16384)
            self.h2.send_data(number, bytes(rest[:size]))
            rest = rest[size:]
            self.flush()
        if end:
            self.h2.end_stream(number)
            self.flush()

    def reset(self, number):
        self.h2.reset_stream(number, 8)
        self.flush()

    def until(self, condition):
        while not condition():
            assert not self.closed, f"the connection closed, with the code {self.goaway}"
            self.flush()
            data = self.socket.recv(1 << 20)
            self.closed = not data
            for event in self.h2.receive_data(data):
                self._handle(event)

    def _handle(self, event):
        match event:
            case events.ResponseReceived():
                self.streams[event.stream_id].headers = dict(event.headers)
            case events.TrailersReceived():
                self.streams[event.stream_id].trailers = dict(event.headers)
            case events.DataReceived():
                self.streams[event.stream_id].body += event.data
                if self.gives_credit:
                    self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            case events.StreamEnded():
                self.streams[event.stream_id].ended = True
            case events.StreamReset():
                self.streams[event.stream_id].reset = event.error_code
            case events.PingAckReceived():
                self.pongs += 1
            case events.ConnectionTerminated():
                self.goaway = event.error_code

    def sync(self):
        """Returns once the server has read all that was sent."""
        before = self.pongs
        self.h2.ping(b"12345678")
        self.until(lambda: self.pongs > before)

    def result(self, number):
        stream = self.streams[number]
        self.until(lambda: stream.ended or stream.reset is not None)
        return stream

    def ask(self, *arguments, **options):
        return self.result(self.open(*arguments, **options))


def raw_frame(kind, flags=0, stream=0, payload=b""):
    return (
        len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload
    )
