"""Single requests, for checks that wrk cannot make."""

import http.client
from contextlib import closing

from .machine import MeasurementError

HOST = "127.0.0.1"
PLAINTEXT = "/plaintext"


def connect(port: int) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection(HOST, port, timeout=10)
    connection.connect()
    return connection


def fetch(port: int, path: str, method: str = "GET") -> tuple[int, str]:
    """The status and the body, from a new connection."""
    with closing(connect(port)) as connection:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def fetch_plaintext(connection: http.client.HTTPConnection) -> None:
    connection.request("GET", PLAINTEXT)
    response = connection.getresponse()
    body = response.read()
    if (response.status, body) != (http.HTTPStatus.OK, b"Hello, World!"):
        raise MeasurementError(f"{PLAINTEXT} was answered with {response.status} {body!r}")


def metric(admin_port: int, name: str, label: str = "") -> float:
    """The sum of weftd's series of that name, or of those with a label such as `code="503"`."""
    lines = fetch(admin_port, "/metrics")[1].splitlines()
    return sum(
        float(line.split()[-1])
        for line in lines
        if line.startswith((name + " ", name + "{")) and label in line
    )


def is_idle_and_open(connection: http.client.HTTPConnection) -> bool:
    if connection.sock is None:
        return False
    connection.sock.setblocking(False)
    try:
        connection.sock.recv(1)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
