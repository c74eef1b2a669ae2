"""A WebSocket client that does as little as it can, and checks every message."""

import socket
import struct

from .client import HOST
from .machine import MeasurementError

BINARY, PING = 0x82, 0x89


def frame_of(payload: bytes) -> bytes:
    """With a mask of zeros, which costs a server as much as any other."""
    size = len(payload)
    if size < 126:
        head = struct.pack("!BB", BINARY, 0x80 | size)
    elif size < 1 << 16:
        head = struct.pack("!BBH", BINARY, 0xFE, size)
    else:
        head = struct.pack("!BBQ", BINARY, 0xFF, size)
    return head + bytes(4) + payload


class WebSocket:
    def __init__(self, port: int, path: str) -> None:
        self._socket = socket.create_connection((HOST, port), 10)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self._socket.makefile("rb")
        handshake = (
            f"GET {path} HTTP/1.1\r\nHost: {HOST}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"
        )
        self.send(handshake.encode())
        if not (line := self._input.readline()).startswith(b"HTTP/1.1 101"):
            raise MeasurementError(f"{path} answered {line!r}")
        while self._input.readline().strip():
            pass
        if path == "/room":
            self.expect(b"joined")

    def send(self, frame: bytes) -> None:
        self._socket.sendall(frame)

    def expect(self, payload: bytes) -> None:
        while (head := self._input.read(2)) == bytes([PING, 0]):
            pass
        if len(head) < 2:
            raise MeasurementError("a WebSocket was closed")
        size = head[1] & 0x7F
        if size >= 126:
            size = int.from_bytes(self._input.read(2 if size == 126 else 8), "big")
        if head[1] & 0x80:  # The floor leaves the mask in.
            self._input.read(4)
        if self._input.read(size) != payload:
            raise MeasurementError("a WebSocket's message was changed")

    def close(self) -> None:
        self._input.close()
        self._socket.close()
